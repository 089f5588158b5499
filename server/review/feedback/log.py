"""What the user made of the agent's edits: rejected them, undid them, or rewrote their lines."""

import asyncio
import os
import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import msgspec

from ...core.diffs import unified
from ...core.errors import NightdeskError
from ...core.lines import count_lines
from ...core.messages import Message
from ...core.stamps import stamp_of, status_of
from ...core.text import clip, encodable
from ...workspace.caller import Caller
from ...workspace.files.database import EditDatabase, pack, unpack
from ...workspace.files.documents import Document, Documents
from ...workspace.files.observer import EditObserver
from .authorship import Author, Owners, Rewrite, Runs, credit, follow, from_runs, to_runs
from .reflog import Reflog

_WATCHED_SECONDS = 24 * 3600
_WATCHED_FILES = 50
_WATCHED_CHARACTERS = 1_000_000
_KEPT_NOTES = 500
_NOTES_TOLD = 12
_DIFF_CHARACTERS = 1_200


class Feedback(msgspec.Struct, frozen=True):
    kind: Literal["rejected", "undone", "rewritten"]
    path: str
    turn: int
    """The turn that made the edit."""
    text: str
    """For the model."""
    quote: str = msgspec.field(default="", name="proof")
    """The user's own part, which a lesson may quote: their reason or their lines. Empty if there is none."""


@dataclass
class _Watch:
    """A file as it was last seen, and whose lines it held."""

    text: str
    owners: Owners
    written: float
    reflog: int
    stamp: str = ""


class FeedbackLog(EditObserver):
    def __init__(self, records: EditDatabase, documents: Documents) -> None:
        super().__init__()
        self._records, self._documents = records, documents
        self._bounds, self._reflog = documents.bounds, Reflog(documents.places)

    async def message(self, session_id: str) -> Message | None:
        """What the user did to the agent's work since the session last heard, as a message to it."""
        if not (found := await self.take(session_id)):
            return None
        told = encodable("\n\n".join(item.text for item in found))
        return Message(role="user", appended=told, evidence=tuple(encodable(item.quote) for item in found))

    async def take(self, session_id: str) -> list[Feedback]:
        """Also the notes of other sessions that none has heard yet, since those sessions may never go on.

        Such a note stays for its own session too, which would otherwise write over the user's change.
        """
        async with self._documents.writing:
            await self.look(typing=True)
        query = "SELECT session, note FROM notes WHERE session = ? OR NOT passed_on ORDER BY id"
        if not await self._records.rows(query, session_id):
            return []

        def consume(db: sqlite3.Connection) -> list[Feedback]:
            rows = db.execute(query, (session_id,)).fetchall()
            db.execute("DELETE FROM notes WHERE session = ?", (session_id,))
            db.execute("UPDATE notes SET passed_on = 1")
            notes = [(msgspec.json.decode(note, type=Feedback), owner == session_id) for owner, note in rows]
            # The undo of a large turn must not crowd out the user's own words.
            notes.sort(key=lambda pair: (bool(pair[0].quote), pair[1]))
            return [
                note if is_own else msgspec.structs.replace(note, text=f"In another session: {note.text}")
                for note, is_own in notes[-_NOTES_TOLD:]
            ]

        return await self._records.write(consume) or []

    async def overruled_turns(self, session_id: str) -> set[int]:
        """The turns with an edit that was rejected or undone, of which the agent has yet to hear."""
        rows = await self._records.rows("SELECT note FROM notes WHERE session = ?", session_id)
        notes = (msgspec.json.decode(note, type=Feedback) for (note,) in rows)
        return {note.turn for note in notes if note.kind != "rewritten"}

    async def look(self, *, typing: bool = False) -> None:
        """Catch up with the watched files. One that has not changed costs a `stat`.

        Unsaved `typing` counts only when the model is about to hear of it, since it may yet be discarded.
        """
        ended = [end for end in self.background if end.done()]
        await self._catch_up(typing)
        self.background = [end for end in self.background if end not in ended]

    def _prefix(self) -> str:
        """Starts the keys of this folder's files. Another worktree, or a new checkout here, has another."""
        status = status_of(self._bounds.root)
        return f"{self._bounds.root}\0{status and status.st_ino}\0{self._reflog.origin()}\0"

    async def _catch_up(self, typing: bool) -> None:
        def stamps(db: sqlite3.Connection) -> dict[str, bool]:
            rows = db.execute("SELECT path, stamp FROM watched WHERE written > ?", (_oldest(),)).fetchall()
            root, prefix = self._bounds.root, self._prefix() if rows else ""
            return {
                name: stamp != _stamp(status_of(f"{root}/{name}"))
                for path, stamp in rows
                if (name := unpack(path).removeprefix(prefix)) != unpack(path)
            }

        changed: dict[str, bool] = await self._records.read(stamps, {})
        if not changed:
            return
        unsaved = {self._bounds.name(path) for path in await self._documents.open_files.unsaved()}
        for name in (name for name, differs in changed.items() if (typing if name in unsaved else differs)):
            now = Document(self._bounds.root / name, name, None)
            with suppress(NightdeskError, OSError):
                if self._bounds.resolve(str(now.path)) == now.path:
                    now = await self._documents.load(now.path)
            await self._advance(now, now.text, None)

    async def wrote(self, call: Caller, before: Document, text: str) -> None:
        if not self._bounds.is_secret(before.path):
            await self._advance(before, text, Author(call.session_id, call.turn))

    async def rejected(self, call: Caller, name: str, diff: str, reason: str) -> None:
        why = f" Their reason: {reason}" if reason else ""
        text = f"The user rejected your edit of {name}.{why}\n{_small(diff)}"
        await self._tell(call.session_id, name, "rejected", call.turn, text, reason)

    async def undone(self, session_id: str, turn: int, before: Document, text: str | None, how: str) -> None:
        await self._advance(before, text, None)
        if how == "redid":
            await self._records.write(lambda db: _withdraw(db, session_id, encodable(before.name), turn))
            return
        diff = await asyncio.to_thread(unified, before.text or "", text or "", before.name)
        what = "undid your edits of" if how == "undid" else "reverted this change of yours in"
        told = (
            f"The user {what} {before.name}. Do not redo {'them' if how == 'undid' else 'it'} unless asked."
        )
        kind: Literal["undone", "rejected"] = "undone" if how == "undid" else "rejected"
        await self._tell(session_id, before.name, kind, turn, f"{told}\n{_small(diff)}", "")

    async def _tell(
        self,
        session_id: str,
        name: str,
        kind: Literal["rejected", "undone"],
        turn: int,
        text: str,
        quote: str,
    ) -> None:
        if not self._bounds.is_secret(self._bounds.root / name):
            note = Feedback(kind, encodable(name), turn, encodable(text), encodable(quote))
            await self._records.write(lambda db: _add(db, session_id, note))

    async def _advance(self, found: Document, text: str | None, author: Author | None) -> None:
        """Note how `found` differs from the watched text, then watch `text`, which has taken its place."""
        # A background command may run all day, so meanwhile what the editor holds still counts.
        maybe_a_command = not found.unsaved if self.commands_running else self.background and not found.buffer

        def advance(db: sqlite3.Connection) -> None:
            before = found.text or ""
            key = self._prefix() + found.name
            watch = _pop(db, key)
            if text is None or max(len(text), len(before)) > _WATCHED_CHARACTERS:
                return
            if watch is None or found.text is None:
                watch = _Watch(before, [None] * count_lines(before), 0, 0)
            elif watch.text != before:
                watch.owners, rewrites = follow(watch.text, before, watch.owners)
                if not found.unsaved and watch.stamp == f"unsaved {_stamp(found.status)}":
                    rewrites = []  # The buffer was closed or reloaded without saving.
                rewrites = self._reflog.not_by_git(
                    watch.reflog, found.name, [] if maybe_a_command else rewrites
                )
                for who in dict.fromkeys(rewrite.author for rewrite in rewrites):
                    _add(db, who.session_id, _rewritten(found.name, [r for r in rewrites if r.author == who]))
            runs = to_runs(credit(before, text, watch.owners, author))
            if any(owner for owner, _ in runs):
                # Only a text that came from the disk, or went to it, is vouched for by the file's stamp.
                status = found.status if text == found.text else status_of(found.path)
                stamp = "" if found.buffer and text != found.text else _stamp(status)
                stamp = f"unsaved {_stamp(status)}" if found.unsaved else stamp
                written = time.time() if author else watch.written
                row = (
                    pack(key),
                    stamp,
                    written,
                    self._reflog.position(),
                    msgspec.json.encode(runs),
                    pack(text),
                )
                db.execute("INSERT INTO watched VALUES (?, ?, ?, ?, ?, ?)", row)
                newest = "SELECT path FROM watched ORDER BY written DESC LIMIT -1 OFFSET ?"
                db.execute(f"DELETE FROM watched WHERE path IN ({newest})", (_WATCHED_FILES,))

        await self._records.write(advance)


def _pop(db: sqlite3.Connection, name: str) -> _Watch | None:
    query = "SELECT text, owners, written, reflog, stamp FROM watched WHERE path = ? AND written > ?"
    row = db.execute(query, (pack(name), _oldest())).fetchone()
    db.execute("DELETE FROM watched WHERE path = ?", (pack(name),))
    return (
        _Watch(unpack(row[0]), from_runs(msgspec.json.decode(row[1], type=Runs)), *row[2:]) if row else None
    )


def _add(db: sqlite3.Connection, session_id: str, note: Feedback) -> None:
    db.execute("INSERT INTO notes (session, note) VALUES (?, ?)", (session_id, msgspec.json.encode(note)))
    db.execute("DELETE FROM notes WHERE id <= (SELECT max(id) FROM notes) - ?", (_KEPT_NOTES,))


def _withdraw(db: sqlite3.Connection, session_id: str, name: str, turn: int) -> None:
    """Drop the note of an undo that was taken back before the model heard of it."""
    for id_, data in db.execute("SELECT id, note FROM notes WHERE session = ?", (session_id,)).fetchall():
        note = msgspec.json.decode(data, type=Feedback)
        if (note.kind, note.path) == ("undone", name) and note.turn <= turn:
            db.execute("DELETE FROM notes WHERE id = ?", (id_,))


def _rewritten(name: str, rewrites: list[Rewrite]) -> Feedback:
    lines = []
    for rewrite in rewrites:
        lines.append(f"@@ line {rewrite.line}")
        lines += [f"-{line.rstrip()}" for line in rewrite.old] + [f"+{line.rstrip()}" for line in rewrite.new]
    diff = _small("\n".join(lines))
    text = f"The user rewrote lines that you wrote in {name}. Keep their version.\n{diff}"
    theirs = "\n".join(line.rstrip() for rewrite in rewrites for line in rewrite.new)[:_DIFF_CHARACTERS]
    return Feedback("rewritten", encodable(name), rewrites[0].author.turn, encodable(text), encodable(theirs))


def _small(diff: str) -> str:
    return clip(diff.replace("\r\n", "\n").rstrip(), _DIFF_CHARACTERS)


def _stamp(status: os.stat_result | None) -> str:
    return " ".join(map(str, stamp_of(status) or ["gone"]))


def _oldest() -> float:
    return time.time() - _WATCHED_SECONDS
