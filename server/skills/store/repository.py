"""A git repository seen as commits and files. It never checks anything out."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...core.decoding import NotTextError, decode
from ...core.files import force_to_disk
from ...core.git import ObjectReader, git
from ...core.stamps import status_of
from ..format import text_of

# No setting of the user's may change what a commit holds, or make one fail.
_ISOLATED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
_FILE, _EXECUTABLE = b"100644", b"100755"
_STALE_LOCK_SECONDS = 2
_CLOCK_TICK = 0.02
BRANCH = "refs/heads/main"


class File(NamedTuple):
    data: bytes
    executable: bool = False

    @property
    def text(self) -> str:
        return text_of(self.data)

    def with_text(self, text: str) -> "File":
        """Give this file other text: in its own encoding if that reads back the same, else in UTF-8."""
        with suppress(NotTextError, UnicodeEncodeError):
            if text_of(data := decode(self.data).encoding.encode(text)) == text:
                return File(data, self.executable)
        return File(text.encode(errors="surrogateescape"), self.executable)


class StoreChange(NamedTuple):
    before: File | None
    after: File | None


class Repository:
    def __init__(self, git_dir: Path, work_tree: Path | None = None) -> None:
        self.git_dir, self._folder = git_dir, work_tree or git_dir
        self._env = _ISOLATED | {"GIT_DIR": str(git_dir)}
        if work_tree:
            self._env["GIT_WORK_TREE"] = str(work_tree)

    def run(self, command: str, *arguments: str, stdin: bytes = b"", check: bool = True) -> bytes:
        return git(self._folder, command, *arguments, stdin=stdin, env=self._env, check=check)

    def objects(self) -> ObjectReader:
        return ObjectReader(self._folder, self._env)

    def exists(self) -> bool:
        return all((self.git_dir / name).exists() for name in ("HEAD", "objects", "refs"))

    def create(self, *, bare: bool = False) -> None:
        """Create the repository, or complete a creation that was cut short."""
        self.clear_stale_locks()
        options = ["--bare"] if bare else []
        git(self._folder, "init", "-q", "--template=", "--initial-branch=main", *options, env=_ISOLATED)

    def prepare_bare(self) -> None:
        """Create it as a bare repository if need be, and clear the locks that a killed git left."""
        if not self.exists():
            self.git_dir.mkdir(exist_ok=True)
            self.create(bare=True)
        self.clear_stale_locks()

    def resolve(self, revision: str) -> str:
        """The id of a commit, or nothing."""
        if not self.exists() or "\0" in revision:
            return ""
        name = f"{revision}^{{commit}}"
        return self.run("rev-parse", "-q", "--verify", "--end-of-options", name, check=False).decode().strip()

    def common_ancestor(self, one: str, other: str) -> str:
        return self.run("merge-base", one, other, check=False).decode().strip()

    def refs(self, *prefixes: str) -> dict[str, str]:
        if not self.exists():
            return {}
        lines = self.run("for-each-ref", "--format=%(refname) %(objectname)", *prefixes).splitlines()
        return dict(os.fsdecode(line).split(" ") for line in lines)

    def changes(self, commit: str, since: str = "") -> dict[str, StoreChange]:
        """What `commit` did to plain files, compared with `since` or else with its first parent."""
        span = (since, commit) if since else ("--root", "--diff-merges=first-parent", commit)
        fields = self.run("diff-tree", "-r", "-z", "--no-renames", "--no-commit-id", *span).split(b"\0")
        rows = [
            (os.fsdecode(p), meta[1:].split()) for meta, p in zip(fields[::2], fields[1::2], strict=False)
        ]
        files = self._read([(row[side], row[side + 2]) for _, row in rows for side in (0, 1)])
        return {path: StoreChange(*files[2 * n : 2 * n + 2]) for n, (path, _) in enumerate(rows)}

    def changes_since(self, base: str, commit: str) -> dict[str, StoreChange]:
        """Compare `commit` with `base`, or with no files at all if `base` is empty."""
        if base:
            return self.changes(commit, base)
        return {path: StoreChange(None, file) for path, file in self.files(commit).items()}

    def files(self, commit: str, paths: Iterable[str] | None = None) -> dict[str, File]:
        """The plain files of a commit: all of them, or those of `paths`."""
        wanted = None if paths is None else set(paths)
        rows = [row.partition(b"\t") for row in self.run("ls-tree", "-r", "-z", commit).split(b"\0") if row]
        found = {os.fsdecode(path): meta.split() for meta, _, path in rows}
        found = {path: meta for path, meta in found.items() if wanted is None or path in wanted}
        files = self._read([(meta[0], meta[2]) for meta in found.values()])
        return {path: file for path, file in zip(found, files, strict=True) if file}

    def write_commit(
        self, parents: Sequence[str], author: str, message: str, files: Mapping[str, File | None]
    ) -> str:
        """Store a commit that changes `files` in the first parent. No branch moves."""
        who = f"{author} <{author}@nightdesk.invalid> {int(time.time())} {time.strftime('%z')}"
        stream = [
            f"commit refs/nightdesk/draft\nmark :1\ncommitter {who}\n".encode(),
            _data(message.encode()),
        ]
        stream += [f"{'merge' if n else 'from'} {parent}\n".encode() for n, parent in enumerate(parents)]
        for path, file in sorted(files.items(), key=lambda item: item[1] is not None):
            if file is None:
                stream.append(b"D %s\n" % os.fsencode(path))
            else:
                mode = _EXECUTABLE if file.executable else _FILE
                stream += [b"M %s inline %s\n" % (mode, os.fsencode(path)), _data(file.data)]
        stream.append(b"\nget-mark :1\nreset refs/nightdesk/draft\n\ndone\n")
        return self.run("fast-import", "--quiet", "--done", stdin=b"".join(stream)).decode().strip()

    def receive(self, source: "Repository", commit: str, known: str = "") -> None:
        """Copy `commit` and its history since `known`. No transport is used, so none can be redirected."""
        wanted = f"{commit}\n^{known}\n" if known else f"{commit}\n"
        pack = source.run("pack-objects", "--revs", "--stdout", "-q", stdin=wanted.encode())
        began = time.time()
        if int.from_bytes(pack[8:12]) < 100:
            self.run("unpack-objects", "-q", stdin=pack)
        else:
            self.run("index-pack", "--stdin", stdin=pack)
        if self._folder != self.git_dir:  # A bare one is only a copy.
            self.force_to_disk(began)

    def force_to_disk(self, since: float) -> None:
        """Make the objects and references written since then survive a power cut. Older gits cannot."""
        objects, since = self.git_dir / "objects", since - _CLOCK_TICK
        folders = [folder for folder in objects.iterdir() if _modified(folder) >= since]
        files = [file for folder in folders if folder.is_dir() for file in folder.iterdir()]
        files += [*self.git_dir.glob("refs/**/*"), *folders, objects, self.git_dir / "HEAD", self.git_dir]
        force_to_disk(*(file for file in files if _modified(file) >= since))

    def pack_now_and_then(self, commit: str) -> None:
        """Pack loose objects, once in 256 commits on average, which needs no counter."""
        if commit.startswith("00"):
            self.run("repack", "-d", "-q", "-n", "--no-write-bitmap-index", check=False)

    def clear_stale_locks(self) -> None:
        """Remove the locks of a killed git; a live one ends within moments. Hold the store's lock."""
        deadline = time.monotonic() + _STALE_LOCK_SECONDS
        for lock in (*self.git_dir.glob("*.lock"), *self.git_dir.glob("refs/**/*.lock")):
            try:
                while (
                    time.monotonic() < deadline and time.time() - lock.lstat().st_mtime < _STALE_LOCK_SECONDS
                ):
                    time.sleep(0.02)
                lock.unlink()
            except FileNotFoundError:
                continue

    def _read(self, entries: Sequence[tuple[bytes, bytes]]) -> list[File | None]:
        with self.objects() as objects:
            return [
                File(objects.read(blob.decode()), mode == _EXECUTABLE)
                if mode in (_FILE, _EXECUTABLE)
                else None
                for mode, blob in entries
            ]


def _modified(path: Path) -> float:
    return status.st_mtime if (status := status_of(path)) else 0


def _data(data: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(data), data)
