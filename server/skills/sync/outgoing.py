"""What a push would send: every commit, with its message and each version of each file."""

import os
import re
from collections.abc import Collection, Iterator
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ...core.errors import NightdeskError, Remedy
from ...core.text import encodable, one_line
from ...guard import secrets
from ..exchange.preview import diff_of
from ..exchange.trees import list_commit
from ..layout import MEMORY_FILES, STATE, VERSION_FILE
from ..store import Commit
from ..store.repository import Repository
from ..store.worktree import MAX_FILE_BYTES
from .incoming import SHARED

_HARMLESS = re.compile(r"(readme|licen[cs]e)(\.\w+)?|\.gitignore|\.gitattributes", re.I)
_LEAKS_SHOWN, _COMMITS_SHOWN = 20, 200
_SQUASH = (
    "Mend the files first. Then sync with --squash, which sends their present state without the history."
)
_SQUASHING = Remedy(title="Sync Without the History", command="skills.sync", argument={"squash": True})


class PushPreview(NamedTuple):
    commits: list[Commit]
    preview: str


def push_preview(relay: Repository, commits: list[Commit], head: str, tip: str) -> PushPreview:
    changes = relay.changes_since(tip, head)
    records = [path for path in changes if path.partition("/")[0] in (STATE, VERSION_FILE)]
    lines = [diff_of({path: change for path, change in changes.items() if path not in records})]
    lines += [f"Records: {one_line(', '.join(records), 1_000)}"] if records else []
    lines += ["Commits, which leave with their reasons and the earlier versions of these files:"]
    for commit in commits[:_COMMITS_SHOWN]:
        lines.append(f"  {commit.id[:8]} {one_line(commit.subject, 300)}")
        if commit.provenance.reason not in commit.subject:
            lines.append(f"           {one_line(commit.provenance.reason, 2_000)}")
    if len(commits) > _COMMITS_SHOWN:
        lines.append(f"  and {len(commits) - _COMMITS_SHOWN:,} more: see `nightdesk skills log`")
    return PushPreview(commits, encodable("\n".join(lines)))


def scan(relay: Repository, head: str, tip: str, home: Path, allowed: Collection[str]) -> None:
    """Refuse a push in which anything looks private. A finding's id lets a person allow it."""
    leaks: dict[str, str] = {}
    for value, place in _leaks(relay, head, tip, home):
        if (name := sha256(os.fsencode(value)).hexdigest()[:8]) not in allowed:
            leaks.setdefault(name, place)
    if leaks:
        lines = [f"  {name}  {one_line(secrets.mask(place), 300)}" for name, place in leaks.items()]
        lines[_LEAKS_SHOWN:] = [f"  and {len(lines) - _LEAKS_SHOWN:,} more"] if lines[_LEAKS_SHOWN:] else []
        advice = f"{_SQUASH} If one is no secret, let it through with --allow ID."
        raise NightdeskError("\n".join(["this looks secret or private.", *lines, advice]), remedy=_SQUASHING)


def _leaks(relay: Repository, head: str, tip: str, home: Path) -> Iterator[tuple[str, str]]:
    folders = [str(folder) for folder in (home, Path.home()) if len(folder.parts) > 2] or [str(home)]
    private = re.compile(rf"(?:{'|'.join(map(re.escape, folders))})(?![\w.-])[^\s\"'`]*")
    with relay.objects() as objects:
        shared, seen = list_commit(objects, tip) if tip else {}, set()
        for commit, path, name in _contents(relay, head, tip):
            if (path, name) in seen:
                continue
            seen.add((path, name))
            where = f"{path or 'the message'} in commit {commit[:8]}"
            if path.casefold() == MEMORY_FILES["user"].casefold():
                raise NightdeskError(f"{where} is private and never leaves. {_SQUASH}", remedy=_SQUASHING)
            if objects.size(name) > MAX_FILE_BYTES:
                raise NightdeskError(f"{where} is over the limit of 20 MB. {_SQUASH}", remedy=_SQUASHING)
            top = path.partition("/")[0]
            if top and top not in SHARED and not _HARMLESS.fullmatch(top) and path not in shared:
                yield top, f"{where} is no part of a store"
            text, public = f"{_text(objects.read(name))}\n{path}", None
            found = [(secret.start, secret.end, f"a {secret.kind}") for secret in secrets.find(text)]
            found += [(*match.span(), "a path in your home folder") for match in private.finditer(text)]
            for start, end, kind in found:
                if public is None:
                    public = _text(shared[path].read()) if path in shared else ""
                if text[start:end] not in public:
                    line = text.count("\n", 0, start) + 1
                    yield text[start:end], f"{where}{f', line {line}' if path else ''}: {kind}"


def _contents(relay: Repository, head: str, tip: str) -> Iterator[tuple[str, str, str]]:
    """Commit, path and object: each commit itself, with no path, and each file that no parent has so."""
    commits = relay.run("rev-list", head, *([f"^{tip}"] if tip else []), "--")
    yield from ((commit, "", commit) for commit in commits.decode().split())
    listing = relay.run("diff-tree", "--stdin", "-r", "-z", "-c", "--root", "--no-renames", stdin=commits)
    fields, commit = iter(os.fsdecode(listing).split("\0")), ""
    for field in fields:
        if not field.startswith(":"):
            commit = field
            continue
        meta, path = field.split(), next(fields)
        if meta[field.count(":")] not in ("000000", "160000"):
            yield commit, path, meta[-2]


def _text(data: bytes) -> str:
    """Without its NULs, a key in UTF-16 text or in a database reads as any other."""
    return data.replace(b"\0", b"").decode(errors="replace")
