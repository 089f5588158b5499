"""The private git directory that holds the bytes of every checkpoint.

It holds blobs only, and they go in and out without git seeing a work tree. So no attribute, filter or
line-ending rule can alter them, and nothing depends on the user's repository.
"""

import hashlib
import os
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path

from ...core.files import force_to_disk
from ...core.git import git

READ_AT_ONCE = 200
_LOOSE_AT_MOST = 100
_BATCH_BYTES = 32_000_000
_SECONDS = 600
_FILES = {
    # No ref leads to the blobs, so a `git gc` in here must be told to keep them.
    "config": "[core]\nrepositoryformatversion = 0\ncompression = 1\n[gc]\npruneExpire = never\n",
    # The ignore rules of a workspace that is no repository, beside its own .gitignore files.
    "info/exclude": "node_modules/\n.venv/\nvenv/\n",
    "HEAD": "ref: refs/heads/main\n",
}


def object_id(data: bytes) -> str:
    digest = hashlib.sha1(b"blob %d\0" % len(data), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


class Objects:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.unsynced: set[Path] = set()
        """Files that were written, but not yet forced to disk."""

    def create(self) -> bool:
        """Make the directory, if it is not there. True if it was not."""
        if os.path.exists(f"{self.folder}/HEAD") and os.path.exists(f"{self.folder}/objects/pack"):
            return False
        for name in ("objects/pack", "refs", "info"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        for name, text in _FILES.items():
            self._write(self.folder / name, text.encode())
        return True

    def add(self, data: bytes) -> str:
        """Store bytes as a loose object. Starting git for it would take ten times as long."""
        id_ = object_id(data)
        path = self.folder / f"objects/{id_[:2]}/{id_[2:]}"
        with suppress(FileNotFoundError):
            if path.stat().st_size:  # A power cut can leave an empty file.
                return id_
        path.parent.mkdir(exist_ok=True)
        self._write(path, zlib.compress(b"blob %d\0%b" % (len(data), data), 1))
        return id_

    @contextmanager
    def adding(self, count: int) -> Iterator[Callable[[bytes], str]]:
        """Gives the way to store about `count` objects. Many go into packs, which are whole by the end."""
        stream = bytearray()

        def send() -> None:
            if stream:
                self._git("fast-import", "--quiet", "--depth=0", stdin=bytes(stream))
                stream.clear()

        def add(data: bytes) -> str:
            stream.extend(b"blob\ndata %d\n%b\n" % (len(data), data))
            if len(stream) > _BATCH_BYTES:
                send()
            return object_id(data)

        yield add if count > _LOOSE_AT_MOST else self.add
        send()

    def read(self, ids: Iterable[str]) -> dict[str, bytes]:
        """The bytes of each object. One that is missing or damaged is left out."""
        if not (wanted := sorted(set(ids))):
            return {}
        output = BytesIO(self._git("cat-file", "--batch", stdin="\n".join(wanted).encode(), check=False))
        if not output.getbuffer() and (half := len(wanted) // 2):  # Git gives up at a damaged object.
            return self.read(wanted[:half]) | self.read(wanted[half:]) if self.folder.exists() else {}
        found = {}
        while header := output.readline().split():
            if header[1] == b"blob":
                data = output.read(int(header[2]))
                output.read(1)
                if object_id(data) == header[0].decode():
                    found[header[0].decode()] = data
        return found

    def intact(self, ids: Iterable[str]) -> set[str]:
        """Those that can be read whole. Only a few are in memory at a time."""
        wanted = sorted(set(ids))
        batches = (wanted[start : start + READ_AT_ONCE] for start in range(0, len(wanted), READ_AT_ONCE))
        return {id_ for batch in batches for id_ in self.read(batch)}

    def sizes(self) -> dict[str, int]:
        """Every object, with the bytes that it takes on disk."""
        options = ("--batch-all-objects", "--unordered", "--batch-check=%(objectname) %(objectsize:disk)")
        rows = map(str.split, self._git("cat-file", *options, check=False).decode().splitlines())
        return {id_: int(size) for id_, size in rows if size.isdigit()}

    def disk_usage(self) -> int:
        """In whole blocks, since that is what a small loose object costs."""
        return sum(-(-path.stat().st_size // 4096) * 4096 for path in self.folder.glob("objects/*/*"))

    def keep_only(self, ids: Collection[str]) -> None:
        """Delete every other object, and what kills left. Nobody else may use the directory meanwhile."""
        kept = "".join(f"{id_}\n" for id_ in self.sizes() if id_ in ids)
        pack = self._git("pack-objects", "-q", "--window=0", "objects/pack/pack", stdin=kept.encode())
        force_to_disk(self.folder / "objects/pack")
        # An index goes before its pack, since git looks for packs by their indexes.
        for path in sorted(self.folder.glob("objects/*/*")):
            if path.stem != f"pack-{pack.decode().strip()}" and path.is_file():
                path.chmod(0o600)  # Windows deletes no read-only file.
                path.unlink()

    def _write(self, path: Path, data: bytes) -> None:
        temporary = path.with_name(f"tmp_obj_{os.urandom(6).hex()}")
        temporary.write_bytes(data)
        temporary.replace(path)
        self.unsynced |= {path, path.parent, path.parent.parent}

    def _git(self, command: str, *arguments: str, stdin: bytes = b"", check: bool = True) -> bytes:
        env = {"GIT_DIR": str(self.folder)}
        return git(self.folder, command, *arguments, stdin=stdin, env=env, check=check, timeout=_SECONDS)
