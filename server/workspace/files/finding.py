"""Runs ripgrep over what the user sees: the disk, with unsaved buffers laid over it, and no secrets."""

import asyncio
import posixpath
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from ...core import ripgrep
from ...core.errors import NightdeskError
from ...core.places import STORE_NAME
from ..caller import Caller
from .documents import missing
from .files import Files
from .matches import LineMatch
from .passed_over import links_in, passed_over

T = TypeVar("T")
_MOST_FOLDERS = 300
_MOST_DECODED = 2_000
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]|\\[pxu]")
# Bytes that UTF-8 cannot have in a row: a follower with no leader, a leader with none, and one too many.
_NOT_UTF8 = (
    r"(?-u)(^|[\x00-\x7f])[\x80-\xc1\xf5-\xff]|[\xc2-\xf4]([\x00-\x7f\xc0-\xff]|$)|[\xc2-\xdf][\x80-\xbf]{2}"
)


class SearchScope:
    """A file or folder that may be searched. Names are as the model should write them."""

    def __init__(self, files: Files, path: Path, buffers: dict[str, str]) -> None:
        self._files, self.path, self.buffers = files, path, buffers
        root = files.places.root
        self._folder = root if path.is_relative_to(root) else path if path.is_dir() else path.parent
        self._prefix = "" if self._folder == root else f"{self._folder.as_posix().rstrip('/')}/"
        self.target = path.relative_to(self._folder).as_posix()
        self.widened = False
        """Set it to take in ignored files, and links that stay inside the workspace."""

    @classmethod
    async def open(cls, files: Files, given: str, call: Caller) -> "SearchScope":
        bounds, given = files.bounds, given or "."
        if bounds.is_reserved(path := bounds.resolve(given)):
            raise NightdeskError(f"Searches pass over .git and {STORE_NAME}.")
        if bounds.is_secret(path) and not path.is_dir():
            raise NightdeskError(f"Searches pass over secrets files. read_file asks the user for {given}.")
        path = await bounds.readable(given, call)
        buffers = {
            bounds.name(unsaved): buffer.text
            for unsaved in await files.documents.open_files.unsaved()
            if unsaved.is_relative_to(path)
            and unsaved.is_relative_to(bounds.root)
            and path.is_relative_to(bounds.root)
            and (buffer := await files.documents.open_files.buffer(unsaved))
        }
        if not (buffers or path.is_dir() or path.is_file()):
            if path.exists():
                raise NightdeskError(f"{given} is a pipe, socket or device, not a file.")
            raise missing(path, bounds.name(path))
        return cls(files, path, buffers)

    async def paths(self, options: Sequence[str], limit: int) -> list[str]:
        return [self._prefix + name for name in await self._run(ripgrep.paths, options, limit, self.buffers)]

    async def matches(self, pattern: str, options: Sequence[str], limit: int) -> list[LineMatch]:
        """Finds the lines that match in the files that `options` select."""
        texts = self.buffers | (await self._other_encodings(options) if _BEYOND_ASCII.search(pattern) else {})
        multiline = ["--multiline"] if re.search(r"\n|(?<!\\)\\n", pattern) else []
        options = [*options, *multiline, "--column", "--max-filesize=100M", "--engine=auto"]
        found = []
        for hit in await self._run(ripgrep.hits, [*options, f"--regexp={pattern}"], limit, texts):
            column, _, text = hit.text.partition(":")
            found.append(LineMatch(self._prefix + hit.path, hit.line, int(column), text))
        return found

    async def links(self) -> list[str]:
        """The links that git tracks in this folder, and the others at its top. None that lead to secrets."""
        bounds = self._files.bounds

        def find() -> list[str]:
            tracked = (bounds.root / name for name in passed_over(self._files.places).links)
            links = {link for link in (*tracked, *links_in(self.path)) if link.is_relative_to(self.path)}
            return sorted(
                bounds.name(link)
                for link in links
                if link.exists() and not bounds.is_secret(link) and not bounds.is_secret(link.resolve())
            )

        return await asyncio.to_thread(find)

    async def _other_encodings(self, options: Sequence[str]) -> dict[str, str]:
        """The text of the files that are not UTF-8, in which ripgrep can find only ASCII."""
        odd = [*options, "--files-with-matches", "--max-filesize=10M", f"--regexp={_NOT_UTF8}"]
        texts = {}
        for name in await self._run(ripgrep.paths, odd, _MOST_DECODED, self.buffers):
            with suppress(NightdeskError, OSError):
                texts[name] = (await self._files.documents.load(self._folder / name)).existing_text()
        return texts

    async def _run(
        self,
        run: Callable[..., Awaitable[list[T]]],
        options: Sequence[str],
        limit: int,
        texts: dict[str, str],
    ) -> list[T]:
        """Searches `texts` in place of their files, then the disk, then ignored files that git tracks."""
        options = [*ripgrep.ignore_options(self._files.places), *options]
        unruled = [*options, "--no-ignore"]
        is_secret = self._files.bounds.secret_test(self._folder)
        tracked = frozenset[str]() if self.widened else await asyncio.to_thread(self._tracked_but_ignored)

        def keep(name: str) -> bool:
            return name not in texts and not is_secret(name) and (not self.widened or self._is_inside(name))

        found: list[T] = []
        if texts:
            # A mirror, so that patterns and globs mean for a text exactly what they mean on disk.
            with TemporaryDirectory(prefix="nightdesk-") as mirror:
                await asyncio.to_thread(_mirror, Path(mirror), texts, is_secret)
                found += await run(Path(mirror), unruled, target=self.target, limit=limit)
        if len(found) < limit:
            found += await run(
                self._folder,
                [*unruled, "--follow"] if self.widened else options,
                target=self.target,
                limit=limit - len(found),
                keep=lambda name: name not in tracked and keep(name),
            )
        if tracked and len(found) < limit:
            # By folder, since no glob applies to a file that ripgrep is given by name.
            folders = sorted({posixpath.dirname(name) or "." for name in tracked})
            found += await run(
                self._folder,
                [*unruled, "--max-depth=1"] if len(folders) <= _MOST_FOLDERS else unruled,
                target=folders if len(folders) <= _MOST_FOLDERS else self.target,
                limit=limit - len(found),
                keep=lambda name: name in tracked and keep(name),
            )
        return found

    def _tracked_but_ignored(self) -> frozenset[str]:
        if self._prefix or not self.path.is_dir():
            return frozenset()
        inside = "" if self.target == "." else f"{self.target}/"
        names = [name for name in passed_over(self._files.places).ignored if name.startswith(inside)]
        # A tracked folder may since have become a link, which ripgrep would follow if given its name.
        folders = {self._folder / folder for folder in set(map(posixpath.dirname, names))}
        real = {folder for folder in folders if folder.resolve() == folder}
        return frozenset(name for name in names if real == folders or (self._folder / name).parent in real)

    def _is_inside(self, name: str) -> bool:
        bounds, path = self._files.bounds, (self._folder / name).resolve()
        return path.is_relative_to(self._folder) and not (bounds.is_secret(path) or bounds.is_reserved(path))


def _mirror(mirror: Path, texts: dict[str, str], is_secret: Callable[[str], bool]) -> None:
    for name, text in texts.items():
        if not is_secret(name):
            (mirror / name).parent.mkdir(parents=True, exist_ok=True)
            (mirror / name).write_bytes(text.encode(errors="replace"))
