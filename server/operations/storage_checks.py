"""What `doctor` says of the stores, their mirrors and the databases. Nothing is changed."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal

from ..core.errors import NightdeskError
from ..core.text import counted, encodable, one_line
from ..skills import health
from ..skills.library import Library
from ..skills.store import Store

Finding = tuple[str, Literal["ok", "warning", "error"], str]


def check_storage(library: Library) -> Iterator[Finding]:
    """Give a name, a state and a detail for each part. It reads every file, so run it in a thread."""
    for store in library.stores():
        if store.root.exists() or store.mirror.holds_anything():
            name = "store" if store.scope == "workspace" else "user store"
            yield _check(name, "error", health.problem_with_store, store, store.root)
            yield _check(f"{name} mirror", "warning", health.problem_with_mirror, store, store.mirror.git_dir)
    files = sorted(library.places.private.glob("*.db"))
    if damaged := [file.name for file in files if not _is_sound(file)]:
        advice = "What can be read is salvaged when the damage is next met."
        yield "databases", "error", f"damaged: {', '.join(damaged)}. {advice}"
    else:
        yield "databases", "ok", f"{counted(len(files), 'file')}, all whole"


def _check(
    name: str, state: Literal["warning", "error"], problem: Callable[[Store], str], store: Store, place: Path
) -> Finding:
    try:
        if found := problem(store):
            return name, state, encodable(f"{place}: {found}. The next turn or `skills` command repairs it.")
    except (NightdeskError, OSError) as error:
        return name, state, one_line(str(error), 400)
    return name, "ok", encodable(f"{place} is whole" if place.exists() else "none yet")


def _is_sound(file: Path) -> bool:
    mode = "mode=ro" if Path(f"{file}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?{mode}", uri=True)) as db:
            return db.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]
    except (sqlite3.DatabaseError, UnicodeDecodeError):
        return False
