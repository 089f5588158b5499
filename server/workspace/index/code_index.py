"""The code index of one workspace folder, as the rest of Nightdesk uses it."""

import asyncio
import logging
import os
import sqlite3
import subprocess
import sys
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from subprocess import DEVNULL, PIPE

from ...core.errors import NightdeskError
from ...core.files import write_atomically
from ...core.places import Places
from ...core.stamps import status_of
from ...core.text import one_line
from .lookup import Located, Lookup, Question
from .past_requests import PastRequests
from .precedent import hunks_of
from .reader import Catalogue, reading
from .sources import list_files, read_text
from .store import FILE_NAME, LISTED, index_folder, is_damage
from .weights import fitted

log = logging.getLogger(__name__)


class CodeIndex:
    """Finds the code that a request is likely to change. Paths are relative to the workspace's root."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._past = PastRequests(places)
        self._catalogue: Catalogue | None = None
        self._building = asyncio.Lock()
        self._asked = self._served = 0

    async def refresh(self, *, detach: bool = False) -> None:
        """Builds or updates the index in a child process. Cancelling ends it, and keeps what it finished.

        With `detach` it returns at once, and the build outlives this process.
        """
        if detach:
            threading.Thread(target=(await asyncio.to_thread(self._start, True)).wait, daemon=True).start()
            return
        self._asked = asked = self._asked + 1
        async with self._building:
            if self._served >= asked:  # By a build that began after this call did.
                return
            serving, child = self._asked, self._start(False)
            try:
                _, said = await asyncio.to_thread(child.communicate)
            finally:
                child.kill()
            if child.returncode:
                cause = said.decode(errors="replace").strip().rpartition("\n")[2] or "it was ended"
                raise NightdeskError(
                    f"The code index could not be built: {one_line(cause, 300).rstrip('.')}."
                )
            self._served = serving

    async def locate(
        self,
        request: str,
        *,
        budget: int = 3_000,
        unsaved: Mapping[str, str] | None = None,
        anchors: Sequence[tuple[str, str]] = (),
        guide: str = "",
        open_file: str = "",
    ) -> Located:
        """Uses the index as far as it is built, and gives nothing if there is none.

        `budget` is in tokens, and covers a header for each excerpt and a number for each line. `anchors` are
        pairs of a path and a symbol, of which either may be empty. `guide` is the text of the skill that
        they come from, and helps to choose the lines of a large file or definition.
        """
        try:
            past = await self._past.all()
            question = Question(request, budget, unsaved or {}, anchors, guide, open_file, past)
            found = await asyncio.to_thread(self._answer, question)
            if await asyncio.to_thread(self._has_new_ignore_rules, found.files):
                kept = set(await list_files(self._places))
                found = found._replace(
                    files=tuple(path for path in found.files if path in kept),
                    excerpts=tuple(excerpt for excerpt in found.excerpts if excerpt.path in kept),
                    texts={path: text for path, text in found.texts.items() if path in kept},
                )
            return found
        except (sqlite3.Error, NightdeskError) as error:
            log.debug("No code was located: %s", error)
            return Located()

    async def remember(self, session: str, request: str, changed: Iterable[str]) -> None:
        """Makes the files that a turn changed likelier for similar requests."""
        await self._past.add(session, request, changed)

    async def forget(self, session: str) -> None:
        """Erases all that `remember` kept of a session."""
        await self._past.forget(session)

    async def close(self) -> None:
        await self._past.close()

    def _has_new_ignore_rules(self, names: Sequence[str]) -> bool:
        """Whether an ignore file that bears on these files has changed since the index listed them."""
        places = self._places
        folders = {folder for name in names for folder in (places.root / name).parents}
        rules = [folder / name for folder in folders for name in (".gitignore", ".ignore")]
        rules += [places.git_dir / "info/exclude"] if places.git_dir and names else []
        listed = status_of(index_folder(places) / LISTED)
        since = listed.st_mtime - 0.02 if listed else 0  # A file's clock ticks coarsely.
        return any(rule.st_mtime > since for rule in filter(None, map(status_of, rules)))

    def _answer(self, question: Question) -> Located:
        file = index_folder(self._places) / FILE_NAME
        try:
            with reading(file, self._catalogue) as reader:
                self._catalogue = reader.catalogue
                read, hunks = partial(read_text, self._places.root), partial(hunks_of, self._places.root)
                return Lookup(reader, fitted(), question, read, hunks).answer()
        except Exception as error:
            if not is_damage(error):
                raise
            log.info("The code index cannot be read, and will be built anew.", exc_info=True)
            with suppress(OSError):
                file.unlink()  # An update reads too little of the file to notice.
            return Located()

    def _start(self, detach: bool) -> "subprocess.Popen[bytes]":
        self._places.create_private()
        folder, root = index_folder(self._places), self._places.root
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if not (folder / "root").exists():
                write_atomically(folder / "root", bytes(root))
            return subprocess.Popen(
                # With -P and our own import path, so that no module of the workspace is imported.
                [
                    sys.executable,
                    "-P",
                    "-m",
                    f"{__package__}.build",
                    root,
                    folder,
                    "skip" if detach else "wait",
                ],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(os.path.isabs, sys.path))},
                stdin=DEVNULL,
                stdout=DEVNULL,
                stderr=DEVNULL if detach else PIPE,
                start_new_session=detach,
            )
        except OSError as error:
            raise NightdeskError(f"The code index could not be built: {error}.") from error
