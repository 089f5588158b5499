"""Reads rows straight from the pages of a SQLite file, where damage keeps SQLite from reaching them.

The layout is that of https://www.sqlite.org/fileformat.html.
"""

import sqlite3
import struct
from collections.abc import Iterator
from contextlib import suppress
from mmap import mmap
from typing import Any

Value = int | float | str | bytes | None

_PAGE = 4096  # SQLite's default, which Nightdesk never changes. The header that states it may be lost.
_HEADER, _TABLE_LEAF = 100, 13
_INTEGER_BYTES = (0, 1, 2, 3, 4, 6, 8)
_UNREADABLE = (IndexError, ValueError, struct.error)


def readable_rows(damaged: sqlite3.Connection, query: str) -> Iterator[Any]:
    """The rows of a query, as far as the first damage."""
    with suppress(sqlite3.DatabaseError, UnicodeDecodeError):
        yield from damaged.execute(query)


def leaf_rows(file: mmap) -> Iterator[tuple[int, list[Value]]]:
    """Give the rowid and the values of every readable row, of whichever table."""
    free = _free_pages(file)
    for number in range(1, len(file) // _PAGE + 1):
        page, start = _page(file, number), _HEADER if number == 1 else 0
        if page[start] != _TABLE_LEAF or number in free:
            continue
        with suppress(struct.error):
            for offset in struct.unpack_from(f">{_number(page, start + 3, 2)}H", page, start + 8):
                with suppress(*_UNREADABLE):
                    yield _cell(file, page, offset)


def _free_pages(file: mmap) -> set[int]:
    """They can still hold rows that were deleted."""
    free: set[int] = set()
    trunk = _number(file[:_HEADER], 32)
    with suppress(*_UNREADABLE):
        while trunk and trunk not in free:
            page = _page(file, trunk)
            free |= {trunk, *struct.unpack_from(f">{_number(page, 4)}I", page, 8)}
            trunk = _number(page, 0)
    return free


def _cell(file: mmap, page: bytes, at: int) -> tuple[int, list[Value]]:
    size, at = _varint(page, at)
    rowid, at = _varint(page, at)
    if size > len(file):
        raise ValueError("a row larger than its file")
    most, least = _PAGE - 35, (_PAGE - 12) * 32 // 255 - 23
    local = size if size <= most else least + (size - least) % (_PAGE - 4)
    local = local if local <= most else least
    payload, following = bytearray(page[at : at + local]), _number(page, at + local)
    while len(payload) < size:
        overflow = _page(file, following)
        payload += overflow[4:]
        following = _number(overflow, 0)
    return rowid, _values(bytes(payload[:size]))


def _values(record: bytes) -> list[Value]:
    values: list[Value] = []
    end, at = _varint(record, 0)
    body = end
    while at < end:
        kind, at = _varint(record, at)
        size = _INTEGER_BYTES[kind] if kind < 7 else 8 if kind == 7 else max(0, (kind - 12) // 2)
        data, body = record[body : body + size], body + size
        if kind >= 12:
            values.append(data.decode() if kind % 2 else data)
        elif kind == 7:
            values.append(struct.unpack(">d", data)[0])
        else:
            values.append({0: None, 8: 0, 9: 1}.get(kind, int.from_bytes(data, signed=True)))
    if body != len(record):
        raise ValueError("a row that does not fill its cell")
    return values


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for end in range(at, at + 8):
        value = value << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return value, end + 1
    raise ValueError("a number larger than any that Nightdesk stores")


def _page(file: mmap, number: int) -> bytes:
    if not 0 < number <= len(file) // _PAGE:
        raise IndexError(number)
    return file[(number - 1) * _PAGE : number * _PAGE]


def _number(data: bytes, at: int, size: int = 4) -> int:
    return int.from_bytes(data[at : at + size])
