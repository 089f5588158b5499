"""Scores a query by the rows that it gives on a copy of a SQLite file."""

import json
import shutil
import sqlite3
from collections.abc import Hashable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import NightdeskError
from ...core.text import one_line
from ..cases import Row, as_text
from ..problem import Evaluator, Score
from .confined import SPARE_RESULTS, Limits, overlap, score_confined

_DECIMALS = 6


class SqlCase(NamedTuple):
    parameters: Row
    expected: list[list[Any]]
    ordered: bool

    @property
    def given(self) -> tuple[Row, int]:
        return self.parameters, len(self.expected) + SPARE_RESULTS

    @property
    def description(self) -> str:
        order = ", in this order" if self.ordered else ""
        return f"Parameters: {as_text(self.parameters)}\nExpected rows{order}: {as_text(self.expected)}"

    def score(self, got: list[list[Any]]) -> float:
        wanted, found = ([tuple(map(_comparable, row)) for row in rows] for rows in (self.expected, got))
        return overlap(wanted, found) / (2 if self.ordered and wanted != found else 1)


def sql_case(row: Row, *, ordered: bool, typed: bool) -> SqlCase:
    """Read a row, whose `expected` is rows, a column or one value. Unless `typed`, it is from CSV."""
    parameters = {
        name: value if typed else _number(value) for name, value in row.items() if name != "expected"
    }
    expected = row["expected"]
    if not typed and expected.lstrip().startswith("["):
        try:
            expected = json.loads(expected)
        except (ValueError, RecursionError) as error:
            raise NightdeskError(f"The expected rows {one_line(expected)} are not valid JSON.") from error
    rows = expected if isinstance(expected, list) else [] if expected == "" else [expected]
    table = [[*r.values()] if isinstance(r, dict) else r if isinstance(r, list) else [r] for r in rows]
    return SqlCase(parameters, table, ordered)


def copy_database(source: Path, copy: Path) -> str:
    """Copy a database and give its schema. SQLite never opens the source, lest it leave files there."""
    shutil.copyfile(source, copy)
    for suffix in ("-wal", "-journal"):
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{source}{suffix}", f"{copy}{suffix}")
    try:
        with closing(sqlite3.connect(copy)) as connection:
            connection.execute("PRAGMA journal_mode = DELETE")
            schema = connection.execute("SELECT sql FROM sqlite_master WHERE type IN ('table', 'view')")
            return "\n".join(f"{sql};" for (sql,) in schema)
    except sqlite3.Error as error:
        raise NightdeskError(f"{source} cannot be read as a SQLite database: {error}.") from error


def sql_purpose(schema: str) -> str:
    return (
        f"The text is one read-only SQLite query. It gets a case's parameters as :name. The schema:\n{schema}"
    )


def sql_evaluator(database: Path, limits: Limits) -> Evaluator[SqlCase]:
    async def evaluate(text: str, cases: Sequence[SqlCase]) -> list[Score]:
        return await score_confined(
            {"kind": "sql", "text": text, "database": database.as_uri()}, cases, limits
        )

    return evaluate


def _comparable(value: object) -> Hashable:
    value = _number(value)
    if isinstance(value, int | float):
        return round(value, _DECIMALS)
    return None if value is None else as_text(value)


def _number(value: object) -> object:
    """Text that is written as JSON writes a number. So 007 stays text."""
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and type(number := json.loads(value, parse_constant=str)) in (int, float):
            return number
    return value
