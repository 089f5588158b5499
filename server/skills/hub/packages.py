"""Finding the skills in a source, and reading one whole into memory, or refusing it by name."""

import os
import posixpath
import re
import stat
from contextlib import suppress
from typing import NamedTuple

from ...core.errors import NightdeskError
from ...core.text import encodable, one_line
from ...guard.scanner.scan import MAX_FILES, MAX_FOLDER
from ..exchange.trees import TreeEntry, check_paths
from ..format import MAX_FILE_BYTES, SKILL_FILE, ParsedSkill, parse
from ..layout import is_litter
from ..store import File, worktree
from .source import Fetched

# In a store these two would steer its git.
_DROPPED = (".gitignore", ".gitattributes")


class Offer(NamedTuple):
    name: str
    path: str
    """Of its folder in the source; empty at the top."""
    main: TreeEntry

    def document(self) -> ParsedSkill | None:
        with suppress(NightdeskError):
            if not self.main.special_kind() and self.main.size() <= MAX_FILE_BYTES:
                return parse(self.main.file().text)
        return None


def offers(fetched: Fetched, wanted: list[str]) -> list[Offer]:
    """List the skills that `wanted` names, by path or name; without it, all that lie in no other."""
    found = {}
    for path, entry in sorted(fetched.entries.items(), key=lambda item: (item[0].count("/"), item[0])):
        folder, _, file = path.rpartition("/")
        if file.lower() == SKILL_FILE.lower():
            found[folder] = Offer(encodable(folder.rpartition("/")[2]), folder, entry)
    if "" in found:
        found[""] = found[""]._replace(name=_name_at_the_top(fetched, found[""]))
    if wanted:
        return list({o.path: o for o in (_choose(fetched, list(found.values()), w) for w in wanted)}.values())
    if not found:
        raise _missing(fetched, fetched.source.path, "There is no SKILL.md in")
    return [offer for path, offer in found.items() if not any(above in found for above in _above(path))]


def read(entries: dict[str, TreeEntry], folder: str) -> dict[str, File]:
    """The skill's files by their paths within it. A link to one of them becomes a copy."""
    prefix = f"{folder}/" if folder else ""
    own = {path.removeprefix(prefix): entry for path, entry in entries.items() if path.startswith(prefix)}
    if len(own) > MAX_FILES:
        raise NightdeskError(f"It holds {len(own):,} files, over the limit of {MAX_FILES:,}.")
    own = {p: e for p, e in own.items() if not any(is_litter(n) or n in _DROPPED for n in p.split("/"))}
    plain = {path: _plain(own, path) for path in sorted(own)}
    check_paths(plain)
    total = 0
    for path, entry in plain.items():
        limit = MAX_FILE_BYTES if path.lower() == SKILL_FILE.lower() else worktree.MAX_FILE_BYTES
        if (size := entry.size()) > limit:
            raise NightdeskError(f"{path} is too large: over the limit of {limit // 10**6} MB.")
        if (total := total + size) > MAX_FOLDER:
            raise NightdeskError(f"It is too large: with {path}, over the limit of {MAX_FOLDER >> 20} MB.")
    files = {SKILL_FILE if p.lower() == SKILL_FILE.lower() else p: entry.file() for p, entry in plain.items()}
    if SKILL_FILE not in files:
        raise NightdeskError(f"It has no {SKILL_FILE} any more.")
    parse(files[SKILL_FILE].text)
    return {SKILL_FILE: files[SKILL_FILE]} | files


def _plain(own: dict[str, TreeEntry], path: str) -> TreeEntry:
    entry: TreeEntry | None = own[path]
    if stat.S_ISLNK(own[path].mode):
        target = os.fsdecode(own[path].read()) if own[path].size() < 4096 else "/"
        entry = own.get(posixpath.normpath(posixpath.join(posixpath.dirname(path), target)))
    if not entry or entry.special_kind():
        leads = " that leads to no file within the skill" if stat.S_ISLNK(own[path].mode) else ""
        raise NightdeskError(f"{one_line(path)} is {own[path].special_kind()}{leads}.")
    return entry


def _choose(fetched: Fetched, found: list[Offer], wanted: str) -> Offer:
    path = posixpath.normpath(posixpath.join(fetched.source.path, wanted.replace("\\", "/")))
    matches = (
        [offer for offer in found if (offer.path or ".") in (path, wanted)]
        or [offer for offer in found if offer.name.casefold() == wanted.casefold()]
        or [offer for offer in found if (document := offer.document()) and document.name == wanted]
    )
    if len(matches) > 1:
        paths = one_line(", ".join(offer.path for offer in matches), 500)
        raise NightdeskError(f"Several skills are named {wanted}. Choose one by its path: {paths}.")
    if not matches:
        names = one_line(", ".join(offer.name for offer in found), 500)
        raise _missing(fetched, path, "There is no skill at", f" It has: {names}." if names else "")
    return matches[0]


def _missing(fetched: Fetched, path: str, beginning: str, advice: str = "") -> NightdeskError:
    for name in (path, *_above(path)):
        if (entry := fetched.entries.get(name)) and entry.special_kind():
            return NightdeskError(f"{one_line(name)} is {entry.special_kind()}, which is never followed.")
    place = f"{one_line(path)} of {fetched.source.label}" if path else fetched.source.label
    return NightdeskError(f"{beginning} {place}.{advice}")


def _name_at_the_top(fetched: Fetched, offer: Offer) -> str:
    """A repository is often named otherwise than its one skill, such as `pdf-skill`."""
    document, source = offer.document(), fetched.source
    if document and not source.folder and re.fullmatch(r"[a-z0-9][a-z0-9-]{0,63}", document.name):
        return document.name
    return re.split(r"[/\\:]", source.label.rstrip("/"))[-1].removesuffix(".git")


def _above(path: str) -> list[str]:
    parts = path.split("/") if path else []
    return ["/".join(parts[:n]) for n in range(len(parts))]
