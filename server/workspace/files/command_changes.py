"""Which files a turn's commands changed.

Scanning a large workspace around every command would cost far more than the command. So only the times are
recorded, and the files are found by their timestamps when an undo asks.
"""

import asyncio
import os
import sqlite3
import sys
import time
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ...core import ripgrep
from ...core.git import git
from ...core.places import Places
from ...core.stamps import status_of
from ..caller import Caller
from .database import EditDatabase, best_effort, pack, unpack

_LISTED_ENTRIES = 1_000
_KEPT_COMMANDS = 2_000
_CRASHED_AFTER_NS = 600 * 10**9
_UNLISTED = frozenset({"node_modules", "__pycache__", "venv", "target", "build", "dist"})
_CLOCK_REALTIME_COARSE = 5


class CommandRun(NamedTuple):
    turn: int
    began: int
    ended: int
    listing: bytes
    """Files that were there before the turn's first command: a deleted file leaves no timestamp."""


class CommandLog:
    def __init__(self, records: EditDatabase, places: Places) -> None:
        self._records, self._places = records, places

    @asynccontextmanager
    async def running(self, call: Caller) -> AsyncIterator[None]:
        def begin(db: sqlite3.Connection) -> int | None:
            turn = (call.session_id, call.turn)
            listed = db.execute("SELECT 1 FROM commands WHERE session = ? AND turn = ?", turn).fetchone()
            listing = b"" if listed else pack("\0".join(_shallow_files(self._places.root)))
            db.execute(
                "DELETE FROM commands WHERE id <= (SELECT max(id) FROM commands) - ?", (_KEPT_COMMANDS,)
            )
            began = _file_clock()
            row = (*turn, began, began + _CRASHED_AFTER_NS, listing)
            return db.execute("INSERT INTO commands VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid

        row_id = await self._records.write(begin)
        try:
            yield
        finally:
            with best_effort():
                await self._records.execute(
                    "UPDATE commands SET ended = ? WHERE id = ?", time.time_ns(), row_id
                )

    async def last_changes(
        self, session_id: str, since_turn: int, edited: Collection[str]
    ) -> tuple[int, list[str]]:
        """The latest turn from `since_turn` on whose commands changed files, and those; else no files."""
        query = "SELECT turn, began, ended, listing FROM commands WHERE session = ? AND turn >= ?"
        rows = await self._records.rows(query, session_id, since_turn)
        if not rows:
            return since_turn, []
        runs = [CommandRun(*row) for row in rows]
        names = await ripgrep.paths(self._places.root, ["--files", *ripgrep.ignore_options(self._places)])
        survey = _Survey(self._places, names, edited)
        for turn in sorted({run.turn for run in runs}, reverse=True):
            if changed := await asyncio.to_thread(survey.changed, [run for run in runs if run.turn == turn]):
                return turn, changed
        return since_turn, []


class _Survey:
    def __init__(self, places: Places, names: list[str], edited: Collection[str]) -> None:
        self._places, self._names, self._edited = places, names, edited

    def changed(self, runs: Sequence[CommandRun]) -> list[str]:
        def during(moment: int) -> bool:
            return any(run.began <= moment <= run.ended for run in runs)

        root, first = self._places.root, min(run.began for run in runs)
        changed = {name for moment, name in self._moments if moment >= first and during(moment)}
        listed = (name for run in runs for name in unpack(run.listing).split("\0"))
        # An edit renames a file into its folder, which hides the time of an earlier deletion there.
        touched = {(root / name).parent for name in self._edited}
        for name in {*listed, *self._deleted_from_git, *self._edited}:
            if not os.path.lexists(path := root / name):
                folder = next(parent for parent in path.parents if parent.exists())
                moment = folder.stat().st_mtime_ns
                if during(moment) or (moment >= first and folder in touched and name not in self._edited):
                    changed.add(name)
        return sorted(changed)

    @cached_property
    def _moments(self) -> list[tuple[int, str]]:
        """The change time too, since `mv` and `cp -p` keep the modification time."""
        root = self._places.root
        statuses = ((status_of(f"{root}/{name}"), name) for name in self._names)
        return [(at, name) for s, name in statuses if s for at in {s.st_mtime_ns, s.st_ctime_ns}]

    @cached_property
    def _deleted_from_git(self) -> list[str]:
        if not self._places.checkout:
            return []
        unstaged = git(self._places.root, "ls-files", "-z", "--deleted", check=False)
        options = ("-z", "--cached", "--name-only", "--relative", "--diff-filter=D", "HEAD")
        return os.fsdecode(unstaged + git(self._places.root, "diff-index", *options, check=False)).split("\0")


def _shallow_files(root: Path) -> list[str]:
    """As many names as a millisecond buys, nearest the top first."""
    names: list[str] = []
    folders = [""]
    room = _LISTED_ENTRIES
    for folder in folders:
        if room <= 0:
            break
        room -= 10
        with suppress(OSError), os.scandir(f"{root}/{folder}") as entries:
            for entry in islice(entries, max(0, room)):
                room -= 1
                if not entry.is_dir(follow_symlinks=False):
                    names.append(folder + entry.name)
                elif entry.name not in _UNLISTED and not entry.name.startswith("."):
                    folders.append(f"{folder}{entry.name}/")
    return names


def _file_clock() -> int:
    """Linux stamps files by a clock that lags the usual one by up to a tick."""
    if sys.platform == "linux":
        return time.clock_gettime_ns(_CLOCK_REALTIME_COARSE)
    else:  # noqa: RET505 - type checkers follow only this form of a platform test
        return time.time_ns()
