"""The store's folder: its lock, the edits that people made in it, and bringing it up to a commit.

A commit is stored whole before any file is touched, and a note names it until every file is written. So after
a kill, the next writer finishes the change, and cannot mistake half of it for somebody's edit.
"""

import os
import re
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ...core.errors import NightdeskError
from ...core.files import remove_temporaries, write_atomically
from ..layout import LITTER, MEMORY_FILES, check_usable, inside, unfinished
from ..screening import Screen
from .repository import File, Repository, StoreChange
from .withheld import newly_flagged, put_back, without

MAX_FILE_BYTES = 20_000_000
_LOCK_SECONDS = 120
_PENDING = re.compile(r"([0-9a-f]{40,64}) ([0-9a-f]{40,64}|)")
_GIT_INFO = {
    "attributes": "* -text -filter -ident -working-tree-encoding",
    "exclude": "\n".join(LITTER),
}


class Worktree:
    def __init__(self, root: Path, screen: Screen) -> None:
        self.root, self._screen = root, screen
        self.repository = Repository(root / ".git", root)
        self._pending = root / ".git" / "nightdesk-pending"
        self._inspected: tuple[int, int] | None = None

    def check(self) -> None:
        """Refuse a store that is too new, or whose git folder would lead git somewhere else."""
        check_usable(self.root)
        git_dir = self.repository.git_dir
        if not os.path.lexists(git_dir):
            return
        status = git_dir.lstat()
        if self._inspected == (identity := (status.st_ino, status.st_uid)):
            return
        detours = [git_dir / "commondir", git_dir / "objects/info/alternates"]
        odd = _odd_entries(git_dir) if stat.S_ISDIR(status.st_mode) else iter([git_dir])
        if found := next(odd, None) or next(filter(os.path.lexists, detours), None):
            raise NightdeskError(f"{found} leads outside the store, so git is not run there. Remove it.")
        self._inspected = identity

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keep other writers out."""
        self.check()
        self.repository.git_dir.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.repository.git_dir / "nightdesk-writer").acquire(_LOCK_SECONDS, 0.01):
                yield
        except Timeout as error:
            raise NightdeskError(f"Another Nightdesk has held {self.root} for two minutes.") from error

    def read(self, path: str) -> File | None:
        """Read a file as it can be committed: a memory comes without the flagged entries added by hand."""
        file = self.read_whole(path)
        if not (file and path in MEMORY_FILES.values() and self._screen.flagged_entries(path, file.data)):
            return file
        head = self.repository.resolve("HEAD")
        committed = self.repository.files(head, [path]).get(path) if head else None
        return without(file, newly_flagged(self._screen, path, file, committed))

    def read_whole(self, path: str) -> File | None:
        try:
            status = (file := inside(self.root, path)).stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        if stat.S_ISDIR(status.st_mode):
            return None
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
            raise NightdeskError(f"{file} is not a plain file of at most 20 MB.")
        return File(file.read_bytes(), os.name != "nt" and bool(status.st_mode & stat.S_IXUSR))

    def differences(self) -> tuple[list[str], list[str]]:
        """The paths that may differ from the last commit, and those that git ignores."""
        options = ("--porcelain", "-z", "-uall", "--ignored", "--no-renames", "--ignore-submodules=all")
        rows = [os.fsdecode(row) for row in self.repository.run("status", *options).split(b"\0") if row]
        if any("U" in row[:2] or row[:2] in ("AA", "DD") for row in rows):
            raise NightdeskError(f"{self.root} has unresolved conflicts. Resolve them with git first.")
        return [row[3:] for row in rows if row[0] != "!"], [row[3:] for row in rows if row[0] == "!"]

    def advance(self, head: str, commit: str, changes: Mapping[str, StoreChange]) -> None:
        began = time.time()
        write_atomically(self._pending, f"{commit} {head}".encode(), durable=True)
        self.repository.run("update-ref", "HEAD", commit, head)
        self.stage(self.write(changes))
        self.repository.force_to_disk(began)
        self._pending.unlink()

    def stage(self, paths: list[str]) -> None:
        # What a memory withholds may be a secret, and must not become a git object.
        if memories := [path for path in paths if path in MEMORY_FILES.values()]:
            self.repository.run("reset", "-q", "--", *memories)
            paths = [path for path in paths if path not in memories]
        names = b"".join(os.fsencode(path) + b"\0" for path in paths)
        if names:
            self.repository.run(
                "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=names
            )

    def prepare(self) -> None:
        """Create the repository if need be, and finish a change that was left half done."""
        check_usable(self.root)
        if verb := unfinished(self.root):
            raise NightdeskError(
                f"A git {verb} is under way in {self.root}. End it there with `git {verb} --continue` or "
                f"`git {verb} --abort`."
            )
        if not self.repository.exists():
            self.repository.create()
        self.repository.clear_stale_locks()
        for name, lines in _GIT_INFO.items():
            ensure_last_lines(self.repository.git_dir / "info" / name, lines)
        if self._pending.is_file():
            self._finish_interrupted()

    def _finish_interrupted(self) -> None:
        note = _PENDING.fullmatch(self._pending.read_text(errors="replace"))
        if note and self.repository.resolve(note[1]):
            commit, parent = note.groups()
            self.repository.run("update-ref", "HEAD", commit, parent, check=False)
            if self.repository.resolve("HEAD") == commit:
                changes = self.repository.changes_since(parent, commit)
                for path in changes:
                    with suppress(NightdeskError):
                        remove_temporaries(inside(self.root, path).parent)
                self.stage(self.write(changes))
        self._pending.unlink()

    def write(self, changes: Mapping[str, StoreChange]) -> list[str]:
        """Make these changes to the files. Gives the paths that can be staged."""
        written = []
        for path, (before, after) in sorted(changes.items(), key=lambda item: item[1].after is not None):
            try:
                file, found = inside(self.root, path), self.read_whole(path)
            except NightdeskError:
                continue
            whole, kept = found, []
            if found and found != after and path in MEMORY_FILES.values():
                kept = newly_flagged(self._screen, path, found, before)
                found = without(found, kept)
                found = None if not (before or found.text) else found
            written.append(path)
            # Anything else is what a person saved meanwhile. It stays, and becomes their next commit.
            if found == after or (found and found.data) != (before and before.data):
                continue
            if whole and kept:
                after = put_back(after, whole, kept)
            if after:
                file.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(file, after.data, 0o755 if after.executable else None, durable=True)
            else:
                file.unlink()
                with suppress(OSError):
                    os.removedirs(file.parent)
        return written


def ensure_last_lines(file: Path, lines: str) -> None:
    """Append `lines` to a git list, unless it has them already."""
    if file.is_symlink() or file.parent.is_symlink():
        return
    data = file.read_bytes() if file.is_file() else b""
    if f"\n{lines}\n".encode() not in b"\n" + data.replace(b"\r\n", b"\n") + b"\n":
        file.parent.mkdir(exist_ok=True)
        write_atomically(file, data + (b"\n" if data[-1:] not in b"\n" else b"") + f"{lines}\n".encode())


def _odd_entries(folder: Path) -> Iterator[Path]:
    folders = [str(folder)]
    while folders:
        with suppress(FileNotFoundError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    folders += [] if entry.path == str(folder / "hooks") else [entry.path]
                elif not entry.is_file(follow_symlinks=False) and entry.path != str(folder / "hooks"):
                    yield Path(entry.path)
