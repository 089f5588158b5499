"""Zeroes the unused middle of each B-tree page in a SQLite file. Usage: python page_gaps.py FILE

`secure_delete` zeroes a row where it stands, but not the copy that SQLite may have left in such a gap when it
moved the row to another page. See "B-tree Pages" in https://sqlite.org/fileformat2.html.

It is a program of its own because closing a file drops all of a process's locks on it, SQLite's included.
"""

import os
import sqlite3
import sys
from collections.abc import Iterator
from io import FileIO
from struct import unpack_from

_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
"""By a page's first byte, which gives its kind."""
_MOST_PAGES = 2 << 24
"""Other pages start with the number of a page. Below this, its first byte is never one of those kinds."""
_PAGES_PER_READ = 64


def zero_gaps(db: sqlite3.Connection, file: FileIO) -> bool:
    """False if the file is busy, or of a kind that this cannot be sure of. It is then left as it was."""
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    db.execute("BEGIN IMMEDIATE")
    size, count, auto_vacuum, version = (
        db.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_size", "page_count", "auto_vacuum", "user_version")
    )
    # With the write lock held and the journal empty, the file is complete and nobody else can change it.
    if os.path.getsize(f"{file.name}-wal") or auto_vacuum or count >= _MOST_PAGES:
        return False
    for at in range(size, size * count, size * _PAGES_PER_READ):  # The first page has only the schema.
        file.seek(at)
        for start, stop in used_gaps(file.read(size * _PAGES_PER_READ), size):
            file.seek(at + start)
            file.write(bytes(stop - start))
    os.fsync(file.fileno())
    # Any commit makes other connections drop their cached pages, which they could otherwise write back.
    db.execute(f"PRAGMA user_version = {version}")
    db.execute("COMMIT")
    return True


def used_gaps(pages: bytes, size: int) -> Iterator[tuple[int, int]]:
    """The gaps that hold anything but zeros."""
    zeros = bytes(size)
    for page in range(0, len(pages), size):
        kind, cells, content = unpack_from(">B2xHH", pages, page)
        if kind in _HEADER_BYTES and content <= size:
            start, stop = page + _HEADER_BYTES[kind] + 2 * cells, page + content
            if not zeros.startswith(pages[start:stop]):
                # The cells' own offsets must agree with the header, so that damage is never made worse.
                offsets = unpack_from(f">{cells}H", pages, start - 2 * cells)
                if min(offsets, default=size) >= content:
                    yield start, stop


if __name__ == "__main__":
    opened = sqlite3.connect(sys.argv[1], isolation_level=None), FileIO(sys.argv[1], "r+")
    # Nothing is closed. If the caller had lost its locks, closing would remove the journal that it has open.
    os._exit(not zero_gaps(*opened))
