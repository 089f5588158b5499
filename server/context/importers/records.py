"""Reads a file's JSON values one at a time, whether it is JSON Lines, a list or one indented object."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import NightdeskError
from ...core.json_lines import parse_line, read_lines

LONGEST_MB = 256
_CHUNK = 2**20
_IS_DOCUMENT = re.compile(rb"(\xef\xbb\xbf)?\s*(\[\s*\{|\{[ \t]*[\r\n])")
_BETWEEN = re.compile(r"[\s,\[\]]*")


class ParsedRecord(NamedTuple):
    line: int
    size: int
    value: Any
    problem: str = ""
    """Why there is no value."""


def read_records(path: Path) -> Iterator[ParsedRecord]:
    try:
        if path.is_file() and _IS_DOCUMENT.match(_start_of(path)):
            yield from _document(path)
            return
    except OSError as error:
        raise NightdeskError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise NightdeskError(f"{path} is not UTF-8. Save it as UTF-8.") from error
    for number, line in read_lines(path, LONGEST_MB):
        try:
            yield ParsedRecord(number, len(line), parse_line(line))
        except NightdeskError as error:
            yield ParsedRecord(number, len(line), None, str(error))


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1_000)


def _document(path: Path) -> Iterator[ParsedRecord]:
    decoder, text, at, line = json.JSONDecoder(), "", 0, 1
    with path.open(encoding="utf-8-sig") as file:
        while True:
            start = gap.end() if (gap := _BETWEEN.match(text, at)) else at
            line, at = line + text.count("\n", at, start), start
            try:
                value, end = decoder.raw_decode(text, at)
            except (ValueError, RecursionError):
                held = len(text) - at
                if held < LONGEST_MB << 20 and (more := file.read(max(_CHUNK, held))):
                    text, at = text[at:] + more, 0
                    continue
                if held:
                    problem = f"From here on, the file is not JSON, or has a value of over {LONGEST_MB} MB."
                    yield ParsedRecord(line, held, None, problem)
                return
            yield ParsedRecord(line, end - at, value)
            line, at = line + text.count("\n", at, end), end
