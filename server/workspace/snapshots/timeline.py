"""Keeps the saved scan of a folder up to date, and gives what each scan finds to the command that did it.

All processes share that scan. A change that is found while no command runs is the user's, and not recorded.
"""

import asyncio
import os
import sqlite3
import time
from pathlib import Path

from . import heartbeat, journal
from .entries import ABSENT, Entry, Step
from .heartbeat import Heartbeat
from .journal import CommandRow, Owner
from .scanner import Scanner
from .storage import Storage


class Timeline:
    def __init__(self, storage: Storage, root: Path) -> None:
        self._storage, self._folder = storage, storage.key(root)
        self.scanner = Scanner(root, storage.objects, storage.places.home.resolve(), storage.closing)
        self._version: int | None = None
        """That of the saved scan which the scanner holds."""

    async def advance(
        self, *, begin: tuple[Heartbeat, Owner] | None = None, end: Heartbeat | None = None
    ) -> None:
        """Scan, as a command begins, as it ends, or in between. Call with the lock `scans`."""
        saved: tuple[int, list[CommandRow]] = await self._storage.database.write(self._load)
        version, commands = saved
        token = end.token if end else ""
        dead = {
            command.token: moment
            for command in commands
            if command.token != token
            and (moment := heartbeat.died_at(self._storage.beats, command.token)) is not None
        }
        # Of commands that overlap, the one that just ended is the likeliest author, and next the newest.
        author = max(reversed(commands), key=lambda c: (c.token == token, c.token not in dead), default=None)
        ended = dead | ({token: end.now()} if end else {})
        self._version = None
        steps = await asyncio.to_thread(self._scan, dead.get(author.token) if author else None, not end)

        def save(db: sqlite3.Connection) -> int:
            if author and steps:
                journal.credit(db, author, self._folder, steps)
                self._storage.objects.unsynced.add(self._storage.places.private)
            for token, moment in ended.items():
                journal.end_command(db, token, self._folder, moment)
            if begin:
                journal.begin_command(db, begin[0].token, begin[1], self._folder, begin[0].now())
            return self._save(db) if self.scanner.dirty or not version else version

        self._version = await self._storage.database.write(save)
        for gone in dead:
            heartbeat.remove(self._storage.beats, gone)

    def _scan(self, killed: int | None, follow_rules: bool) -> list[Step]:
        was_empty = not self.scanner.entries
        steps = self.scanner.scan()
        if was_empty:
            self.scanner.rules_changed = False
        elif follow_rules and self.scanner.rules_changed:
            self.scanner.apply_rules()
        return steps if killed is None else [step for step in steps if self._made_by(killed, step)]

    def _made_by(self, moment: int, step: Step) -> bool:
        """A deletion leaves no time. It counts, since bringing a file back loses nothing."""
        try:
            return step.after == ABSENT or (self.scanner.root / step.path).lstat().st_ctime_ns <= moment
        except OSError:
            return False

    def _load(self, db: sqlite3.Connection) -> tuple[int, list[CommandRow]]:
        row = db.execute("SELECT version FROM scans WHERE folder = ?", (self._folder,)).fetchone()
        version, objects = row[0] if row else 0, self._storage.objects
        if objects.create() or version != self._version:
            # Bytes that are gone, as after a power cut, are read again.
            present = objects.sizes() if version else {}
            rows = db.execute("SELECT path, stamp, entry FROM scanned WHERE folder = ?", (self._folder,))
            self.scanner.load(
                (os.fsdecode(path), stamp if entry.id in present or not entry.stored else 0, entry)
                for path, stamp, text in rows
                for entry in [Entry.parse(text)]
            )
        if not version:  # With no earlier scan to compare, every file would seem to be a command's work.
            db.execute("DELETE FROM commands WHERE folder = ? AND ended IS NULL", (self._folder,))
        return version, journal.running(db, self._folder)

    def _save(self, db: sqlite3.Connection) -> int:
        scanner, folder = self.scanner, self._folder
        paths, scanner.dirty = sorted(scanner.dirty), {}
        db.executemany(
            "DELETE FROM scanned WHERE folder = ? AND path = ?",
            ((folder, os.fsencode(path)) for path in paths if path not in scanner.entries),
        )
        db.executemany(
            "INSERT OR REPLACE INTO scanned VALUES (?, ?, ?, ?)",
            (
                (folder, os.fsencode(path), scanner.stamps[path], str(scanner.entries[path]))
                for path in paths
                if path in scanner.entries
            ),
        )
        version = int.from_bytes(os.urandom(7)) + 1
        db.execute("INSERT OR REPLACE INTO scans VALUES (?, ?, ?)", (folder, version, time.time()))
        return version
