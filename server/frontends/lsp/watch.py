"""Decides when the skills are checked again. Until a workspace has skills, it loads nothing."""

import asyncio
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import NightdeskError
from ...core.places import Places
from ...core.stamps import Stamp, stamp
from ...core.tasks import Tasks
from .buffers import is_page, path_of
from .client import Client

if TYPE_CHECKING:
    from .lessons import EditorLessons

log = logging.getLogger(__name__)

_POLL_SECONDS, _AFTER_REPLY_SECONDS = 1, 0.1


class SkillWatcher:
    """Looks at a handful of files each second, since not every client reports a checkout or a new skill."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._lessons: EditorLessons | None = None
        self._signs: tuple[list[Path], list[Path]] | None = None
        self._seen: tuple[list[Stamp], list[Stamp]] = ([], [])
        self._tasks = Tasks()
        self._loading = asyncio.Lock()

    def start(self) -> None:
        self._tasks.spawn(self._poll())

    async def stop(self) -> None:
        await self._tasks.close()

    async def lessons(self, uri: str = "") -> "EditorLessons | None":
        """None where there is nothing to say: no skills here, and `uri` is not one."""
        try:
            self._signs = self._signs or _signs((await self._client.app()).places)
            skills, head = now = [*map(stamp, self._signs[0])], [*map(stamp, self._signs[1])]
            if not self._lessons and (any(skills) or is_page(uri)):
                await self._load()
        except (NightdeskError, OSError) as error:  # Each command reports it, and a hover is no place for it.
            log.debug("The skills are not watched: %s", error)
            return None
        if self._lessons and now != self._seen:
            self._lessons.recheck(
                None if head != self._seen[1] else (), skills_changed=skills != self._seen[0]
            )
            self._seen = now
        return self._lessons

    def typed(self, uri: str) -> None:
        """Also for a document that was opened or closed."""
        if is_page(uri) and (path := path_of(uri)):
            self._tell(lambda lessons: lessons.typed(path.resolve()), uri)

    def written(self, uris: list[str]) -> None:
        uris = [uri for uri in uris if "/.git/" not in uri and "/node_modules/" not in uri]
        if files := [path for uri in uris if (path := path_of(uri))]:
            self._tell(lambda lessons: lessons.recheck(files, skills_changed=any(map(is_page, uris))))

    def after_edits(self) -> None:
        """A command may have changed files that the editor does not report."""
        asyncio.get_running_loop().call_later(_AFTER_REPLY_SECONDS, self._tell, lambda it: it.recheck(()))

    def _tell(self, action: Callable[["EditorLessons"], None], uri: str = "") -> None:
        async def tell() -> None:
            if lessons := await self.lessons(uri):
                action(lessons)

        self._tasks.spawn(tell())

    async def _load(self) -> None:
        def load() -> "type[EditorLessons]":
            from .lessons import EditorLessons

            return EditorLessons

        async with self._loading:
            if not self._lessons:
                self._lessons = (await asyncio.to_thread(load))(self._client, await self._client.app())

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            await self.lessons()


def _signs(places: Places) -> tuple[list[Path], list[Path]]:
    """What changes when the skills do, and what changes on a checkout."""
    tops = {places.root, places.checkout or places.root}
    skills = [places.store / name for name in (".git/index", "skills", "MEMORY.md")]
    skills += [top / tool / "skills" for top in tops for tool in (".claude", ".agents")]
    if not places.checkout:
        return skills, []
    git = places.checkout / ".git"
    with suppress(OSError):
        git = places.checkout / os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip()
    return skills, [git / "HEAD", git / "logs" / "HEAD"]
