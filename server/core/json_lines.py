"""JSON Lines files that users bring, read a line at a time."""

import codecs
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from .errors import NightdeskError

_CHUNK = 2**20


def read_lines(path: Path, longest_mb: int) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, with their numbers."""
    number = 0
    try:
        with path.open("rb") as file:
            while raw := _next_line(file, longest_mb << 20):
                if not number:
                    _check_start(path, raw)
                for line in raw.splitlines():  # A lone CR ends a line too.
                    number += 1
                    if text := line.removeprefix(codecs.BOM_UTF8).strip():
                        yield number, text
    except OSError as error:
        raise NightdeskError(f"Cannot read {path}: {error.strerror}.") from error
    if raw is None:
        raise NightdeskError(f"Line {number + 1} of {path} is over {longest_mb} MB long.")


def parse_line(line: bytes) -> Any:
    """The error's sentence calls the line "It"."""
    try:
        return json.loads(line.decode())
    except UnicodeDecodeError as error:
        raise NightdeskError("It is not UTF-8. Save it as UTF-8.") from error
    except json.JSONDecodeError as error:
        raise NightdeskError(f"It is not one JSON value ({error.msg}: column {error.colno}).") from error
    except (RecursionError, ValueError) as error:
        raise NightdeskError("It is nested too deeply, or holds a number that is too long.") from error


def _next_line(file: BinaryIO, longest: int) -> bytes | None:
    """None if it is too long. A long one is measured before it is kept, except in a pipe, which cannot."""
    line = file.readline(_CHUNK if file.seekable() else longest + 1)
    size, piece = len(line), line
    while size <= longest and len(piece) == _CHUNK and not piece.endswith(b"\n"):
        piece = file.readline(_CHUNK)
        size += len(piece)
    if size > longest:
        return None
    if size > len(line):
        file.seek(-size, os.SEEK_CUR)
        return file.read(size)
    return line


def _check_start(path: Path, line: bytes) -> None:
    if line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or line[:2].count(0) == 1:
        raise NightdeskError(f"{path} is UTF-16. Save it as UTF-8.")
    if line.removeprefix(codecs.BOM_UTF8).strip() in (b"[", b"{"):
        raise NightdeskError(f"{path} is indented JSON. Give JSON Lines: one object on each line.")
