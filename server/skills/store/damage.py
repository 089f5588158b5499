"""Finds what a power cut or a bad disk did to a repository, and mends it from a copy."""

import hashlib
import os
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ...core.git import GitError
from .repository import BRANCH, Repository

_LOOSE = re.compile(r"objects/([0-9a-f]{2})/([0-9a-f]{38})")
_PACK = re.compile(r"objects/pack/pack-\w+\.(pack|idx)")
_REFERENCE = re.compile(rb"(ref: refs/\S+|[0-9a-f]{40,64})\s*")
_PACKED = re.compile(rb"((#.*|\^?[0-9a-f]{40,64}.*)\n)*")


def torn_files(repository: Repository, files: Iterable[str] | None = None) -> list[str]:
    """List those of `files`, or of all in the git folder, that git could not have written so."""
    return [name for name in (_files(repository) if files is None else files) if _is_torn(repository, name)]


def is_complete(repository: Repository, revision: str = "--all", known: str = "") -> bool:
    """Whether every object is there that `revision` needs, beyond those of the commit `known`."""
    try:
        repository.run("rev-list", "--objects", "--quiet", revision, *([f"^{known}"] if known else []), "--")
    except GitError:
        return False
    return True


def mend(store: Repository, mirror: Repository) -> None:
    """Give each what the other still has. Commits that neither has whole live on as the store's files."""
    for repository in (store, mirror):
        repository.git_dir.mkdir(exist_ok=True)
        for name in torn_files(repository):
            file = repository.git_dir / name
            for part in file.parent.glob(f"{file.stem}.*") if _PACK.fullmatch(name) else [file]:
                _set_aside(part, mirror.git_dir.with_name("damaged"))
        repository.create(bare=repository is mirror)
    for target, source in ((store, mirror), (mirror, store)):
        for name in _files(source):
            if (_LOOSE.fullmatch(name) or _PACK.fullmatch(name)) and not (target.git_dir / name).exists():
                (target.git_dir / name).parent.mkdir(exist_ok=True)
                shutil.copyfile(source.git_dir / name, target.git_dir / name)
    for repository in (store, mirror):
        for name, commit in repository.refs("refs/").items():
            if not is_complete(repository, commit):
                repository.run("update-ref", "-d", name)
    known = store.refs("refs/")
    for name, commit in mirror.refs("refs/").items():
        if name not in known and (name == BRANCH or not name.startswith("refs/heads/")):
            store.run("update-ref", name, commit)
    if not store.resolve("HEAD") and (whole := next(_whole_commits(store), "")):
        store.run("update-ref", "HEAD", whole)
    store.run("reflog", "expire", "--stale-fix", "--all", check=False)
    (store.git_dir / "index").unlink(missing_ok=True)
    if store.resolve("HEAD"):
        store.run("read-tree", "HEAD")


def _whole_commits(store: Repository) -> Iterator[str]:
    """Those that the store has stood at, latest first."""
    log = store.git_dir / "logs" / "HEAD"
    visited = re.findall(rb"^\w+ ([0-9a-f]{40}) ", log.read_bytes() if log.is_file() else b"", re.M)
    return (commit.decode() for commit in reversed(visited) if is_complete(store, commit.decode()))


def _is_torn(repository: Repository, name: str) -> bool:
    file = repository.git_dir / name
    try:
        if loose := _LOOSE.fullmatch(name):
            return _sha1(zlib.decompress(file.read_bytes())).hex() != "".join(loose.groups())
        if name == "index" or _PACK.fullmatch(name):
            data = file.read_bytes()
            is_unsummed = data.startswith(b"DIRC") and data.endswith(bytes(20))  # As with index.skipHash.
            return not is_unsummed and data[-20:] != _sha1(data[:-20])
        if name == "HEAD" or (name.startswith("refs/") and not name.endswith(".lock")):
            return not _REFERENCE.fullmatch(file.read_bytes())
        if name == "packed-refs":
            return not _PACKED.fullmatch(file.read_bytes())
        return name == "config" and b"\0" in (file.read_bytes() or b"\0")
    except FileNotFoundError:
        return False
    except zlib.error:
        return True


def _sha1(data: bytes) -> bytes:
    return hashlib.sha1(data, usedforsecurity=False).digest()


def _files(repository: Repository) -> list[str]:
    top = repository.git_dir
    return [
        Path(folder, name).relative_to(top).as_posix() for folder, _, names in os.walk(top) for name in names
    ]


def _set_aside(file: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    with suppress(FileNotFoundError):
        file.chmod(0o600)  # Windows will not remove a read-only file.
        shutil.move(file, folder / file.name)
