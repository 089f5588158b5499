"""Scores a query by the rows that it gives on a copy of a SQLite file."""

import json
import re
import shutil
import sqlite3
from collections.abc import Container, Hashable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ...core.errors import NightdeskError
from ...core.text import one_line
from ..cases import Row, as_text
from ..problem import Evaluator, Score
from .confined import SPARE_RESULTS, Limits, overlap, score_confined

_DECIMALS = 6
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?|-?[1-9]\d{0,2}(?:[.\s']\d{3})+,\d+")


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


def sql_case(row: Row, *, ordered: bool, typed: bool, texts: Container[str] = ()) -> SqlCase:
    """Read a row, whose `expected` is rows, a column or one value.

    Unless `typed`, it is from CSV, and its cells that are among `texts` are taken as they stand.
    """
    parameters = {
        name: value if typed else _cell(value, texts) for name, value in row.items() if name != "expected"
    }
    expected = row["expected"]
    if not typed and expected not in texts:
        expected = expected.strip()
        _check_clear(expected)
    if not typed and expected.lstrip().startswith("["):
        try:
            expected = json.loads(expected)
        except (ValueError, RecursionError) as error:
            raise NightdeskError(f"The expected rows {one_line(expected)} are not valid JSON.") from error
    rows = expected if isinstance(expected, list) else [] if expected == "" else [expected]
    table = [[*r.values()] if isinstance(r, dict) else r if isinstance(r, list) else [r] for r in rows]
    return SqlCase(parameters, table, ordered)


def stored_texts(database: Path, rows: Sequence[Row]) -> set[str]:
    """Find the unclear cells, such as 1.10, that the database holds as text. Those are keys, not numbers."""
    cells = {form for row in rows for cell in row.values() for form in (cell, cell.strip())}
    unclear = {cell for cell in cells if as_text(_number(_cleaned(cell))) != cell or _GROUPED.fullmatch(cell)}
    found: set[str] = set()
    if not unclear:
        return found
    columns = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
    with TemporaryDirectory(prefix="nightdesk-") as folder:
        copy_database(database, copy := Path(folder) / "copy.db")
        with closing(sqlite3.connect(copy)) as connection, suppress(sqlite3.Error):
            connection.execute("CREATE TEMP TABLE unclear (cell TEXT PRIMARY KEY)")
            connection.executemany("INSERT INTO temp.unclear VALUES (?)", zip(unclear))
            for names in connection.execute(columns).fetchall():
                table, column = ('"{}"'.format(name.replace('"', '""')) for name in names)
                query = f"SELECT DISTINCT {column} FROM main.{table} WHERE typeof({column}) = 'text'"
                found.update(cell for (cell,) in connection.execute(f"{query} AND {column} IN temp.unclear"))
    return found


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


def _cell(cell: str, texts: Container[str]) -> object:
    for text in (cell, cell.strip()):
        if text in texts:
            return text
    _check_clear(cell.strip())
    return _number(_cleaned(cell))


def _cleaned(cell: str) -> str:
    cell = cell.strip()
    return cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell


def _check_clear(cell: str) -> None:
    if _GROUPED.fullmatch(cell):
        raise NightdeskError(
            f"The separators in the cell {one_line(cell)} can be read in two ways. Write the number with "
            "a decimal point and no other separator, or give the cases as JSON Lines."
        )


def _comparable(value: object) -> Hashable:
    value = _number(_cleaned(value) if isinstance(value, str) and _DECIMAL_COMMA.fullmatch(value) else value)
    if isinstance(value, int | float):
        return round(value, _DECIMALS)
    return None if value is None else as_text(value)


def _number(value: object) -> object:
    """Text that is written as JSON writes a number. So 007 stays text."""
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and type(number := json.loads(value, parse_constant=str)) in (int, float):
            return number
    return value
