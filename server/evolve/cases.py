"""Reads cases from JSON Lines or CSV, and splits them."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any, TypeVar

from ..core.decoding import decode
from ..core.errors import NightdeskError
from ..core.json_lines import parse_line, read_lines
from ..core.stamps import status_of
from ..core.text import counted, encodable, one_line
from .problem import Cases

C = TypeVar("C")
Row = dict[str, Any]

_MAX_MB = 50
_MAX_BYTES = _MAX_MB * 1_000_000
_TITLE_LINES = 20
_DELIMITERS = ",;\t"
_FIELDS = ("input", "expected", "split", "protect", "editable")
_PARTS = ("train", "holdout", "final")


def read_cases(path: Path, required: Sequence[str] = ()) -> list[Row]:
    """Read a file's cases, without repeats. Our own fields may be in any letter case."""
    rows = _csv_rows(path, read_text(path), required) if is_table(path) else _json_rows(path)
    known = {*required, *_FIELDS}
    cases = {}
    for line, row in rows:
        case = {
            (key if (key := name.strip().lower()) in known else name): value for name, value in row.items()
        }
        if missing := [name for name in required if name not in case]:
            raise NightdeskError(f"{path}, line {line}: there is no field `{missing[0]}`.")
        cases[json.dumps(case, sort_keys=True)] = case
    if not cases:
        raise NightdeskError(f"{path} holds no cases.")
    return list(cases.values())


def split(cases: Sequence[C], random_seed: int = 0) -> Cases[C]:
    """Split cases: half to train on, a quarter held out, and a quarter for the final figure."""
    if len(cases) < len(_PARTS):
        raise NightdeskError("At least 3 different cases are needed: to train, to hold out and to confirm.")
    mixed = Random(random_seed).sample(cases, len(cases))
    quarter = max(1, len(cases) // 4)
    return Cases(mixed[2 * quarter :], mixed[:quarter], mixed[quarter : 2 * quarter])


def split_rows(rows: Sequence[Row], convert: Callable[[Row], C], random_seed: int) -> Cases[C]:
    """Convert and split rows, by their field `split` if they have one. Equal cases count once."""
    distinct: dict[str, tuple[C, str]] = {}
    for row in rows:
        part = as_text(row.get("split")).strip().lower()
        case = convert({name: value for name, value in row.items() if name != "split"})
        fields = sorted(case.items()) if isinstance(case, dict) else case
        if (other := distinct.setdefault(repr(fields), (case, part))[1]) != part:
            raise NightdeskError(f"One case has the `split` {other!r} and {part!r}: {one_line(as_text(row))}")
    cases, named = [case for case, _ in distinct.values()], [part for _, part in distinct.values()]
    if not any(named):
        return split(cases, random_seed)
    if wrong := set(named) - set(_PARTS):
        raise NightdeskError(f"Every case's `split` must be train, holdout or final, not {min(wrong)!r}.")
    return Cases(
        *([case for case, name in zip(cases, named, strict=True) if name == part] for part in _PARTS)
    )


def is_table(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv")


def as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def read_text(path: Path) -> str:
    _check_size(path)
    try:
        text = decode(path.read_bytes(), str(path)).text
    except OSError as error:
        raise NightdeskError(f"Cannot read {path}: {error.strerror}.") from error
    if encodable(text) != text:
        raise NightdeskError(f"The encoding of {path} is unclear. Save it as UTF-8.")
    return io.StringIO(text, newline=None).read()


def _check_size(path: Path) -> None:
    if (status := status_of(path)) and status.st_size > _MAX_BYTES:
        raise NightdeskError(f"{path} is larger than {_MAX_MB} MB.")


def _json_rows(path: Path) -> Iterator[tuple[int, Row]]:
    _check_size(path)
    for number, line in read_lines(path, _MAX_MB):
        expected = f"{path}, line {number}: expected one whole JSON object on the line."
        try:
            row = parse_line(line)
        except NightdeskError as error:
            raise NightdeskError(f"{expected} {error}") from error
        if not isinstance(row, dict):
            raise NightdeskError(expected)
        yield number, row


def _csv_rows(path: Path, text: str, required: Sequence[str]) -> Iterator[tuple[int, Row]]:
    csv.field_size_limit(_MAX_BYTES)
    skipped, delimiter = _find_header(path, text, required)
    text = text.split("\n", skipped)[-1]
    # A space that begins a cell is part of it, unless the header or every row shows it to be a habit.
    first, *others = text.rstrip().split("\n")
    spaced = f"{delimiter} " in first or (
        len(others) > 1
        and all(f"{delimiter} " in line for line in others if line.strip(f"{delimiter} "))
        and not re.search(rf"{delimiter}[^ \n{delimiter}]", "\n".join(others))
    )
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=spaced, strict=True)
    try:
        header = [name.strip() for name in next(reader)]
        for cells in reader:
            line, filled = skipped + reader.line_num, [cell.strip() for cell in cells]
            if not any(filled) or filled == header:
                continue
            if any(filled[len(header) :]) or any(header[len(cells) :]):
                raise NightdeskError(
                    f"{path}, line {line}: {counted(len(cells), 'cell')} under {len(header)} column names. "
                    f"Give every column a cell, and put quotes around one that contains {delimiter!r}."
                )
            yield line, {name: cell for name, cell in zip(header, cells, strict=False) if name}
    except csv.Error as error:
        raise NightdeskError(f"{path}, line {skipped + reader.line_num}: {error}.") from error


def _find_header(path: Path, text: str, required: Sequence[str]) -> tuple[int, str]:
    """The first line that names the required columns, and its delimiter. A title may stand above it."""
    lines = text.split("\n", _TITLE_LINES)[:_TITLE_LINES]
    headers = []
    for number, line in enumerate(lines):
        delimiter = max(_DELIMITERS, key=lambda option: len(next(csv.reader([line], delimiter=option))))
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        names = [cell.strip().lower() for cell in cells if cell.strip()]
        if names and set(required) <= set(names) and not line.startswith("sep="):
            headers.append((number, delimiter, names))
    if not headers:
        raise NightdeskError(
            f"{path} needs a header row that names its columns: {', '.join(required or _FIELDS[:2])}."
        )
    number, delimiter, names = next((h for h in headers if {*required, *_FIELDS} & set(h[2])), headers[0])
    if len(set(names)) < len(names):
        raise NightdeskError(f"{path}, line {number + 1}: two columns have the same name.")
    return number, delimiter
