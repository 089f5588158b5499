"""MEMORY.md and USER.md: short lists that change an entry at a time."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..core.errors import NightdeskError
from ..core.text import counted, encodable, newline_of, one_line
from .entries import ENTRY, entries_of
from .format import text_of
from .layout import MEMORY_FILES, check_usable, inside
from .screening import FlaggedEntry, Screen

LIMITS = {"workspace": 3_000, "user": 1_500}
_MAX_READ = 1_000_000
_TITLES = {"workspace": "Memory of this workspace", "user": "Memory of the user"}
_BULLET = re.compile(r"^\s*[-*+]\s+")
_CONFLICT = re.compile(r"^<{7} .*?^>{7} [^\n]*", re.M | re.S)


def add(text: str, target: str, content: str, drop: str = "") -> str:
    """Append an entry, first removing those that `drop` picks out."""
    entry, kept = _entry(content, text), _without(text, _pick(text, drop)) if drop.strip() else text
    if plain(entry) not in {plain(other[0]) for other in ENTRY.finditer(kept)}:
        kept += ("" if kept.removeprefix("\ufeff")[-1:] in "\r\n" else newline_of(text)) + entry
    return within_limit(text, kept, target)


def replace(text: str, target: str, old: str, content: str) -> str:
    """Put one entry in the place of the first that `old` picks out; any others go."""
    first, *others = _pick(text, old)
    rest = _without(text, others)
    return within_limit(text, rest[: first.start()] + _entry(content, text) + rest[first.end() :], target)


def remove(text: str, old: str) -> str:
    return _without(text, _pick(text, old))


def size(text: str) -> int:
    return sum(len(entry[0].replace("\r", "").strip()) + 1 for entry in ENTRY.finditer(text))


def for_prompt(root: Path, target: str, screen: Screen) -> str:
    name = MEMORY_FILES[target]
    try:
        data = read(root, name)
        text = _readable(text_of(data))
    except (NightdeskError, OSError) as error:
        return f"[{name} is left out. {one_line(str(error), 300)}]"
    shown = _shown(text, target, screen.flagged_entries(name, data))
    return f"## {_TITLES[target]} ({name})\n{shown}" if shown else ""


def entries(root: Path, target: str) -> list[str]:
    """Read all the entries, also those over the limit. They are not yet screened."""
    try:
        return _settled(_readable(text_of(read(root, MEMORY_FILES[target]))))[0]
    except (NightdeskError, OSError):
        return []


def shown_entries(text: str, target: str, screen: Screen) -> str:
    """What a model may read of a memory, then a line for each kind of thing that is left out."""
    return _shown(text, target, screen.flagged_entries(MEMORY_FILES[target], encodable(text).encode()))


def _shown(text: str, target: str, flagged: Sequence[FlaggedEntry]) -> str:
    entries, conflicts = _settled(text)
    refused = {entry.text for entry in flagged}
    passed = [entry for entry in entries if entry not in refused]
    shown = _fitting(passed, target)
    omissions = {
        "held or blocked by the guard": len(entries) - len(passed),
        f"over the limit of {LIMITS[target]:,} characters": len(passed) - len(shown),
        "in an unresolved git conflict": conflicts,
    }
    notes = [f"[Left out: {counted(number, 'item')} {why}.]" for why, number in omissions.items() if number]
    return "\n".join(shown + notes)


def _fitting(entries: Sequence[str], target: str) -> list[str]:
    shown, room = [], LIMITS[target]
    for entry in entries:
        if len(entry) < room:
            shown.append(entry)
            room -= len(entry) + 1
    return shown


def read(root: Path, name: str) -> bytes:
    check_usable(root)
    if not (file := inside(root, name)).is_file():
        return b""
    with file.open("rb") as opened:
        return opened.read(_MAX_READ)


def _settled(text: str) -> tuple[list[str], int]:
    """The entries outside git conflicts, and the number of conflicts."""
    settled, conflicts = _CONFLICT.subn("", encodable(text).replace("\r\n", "\n"))
    return [entry.text for entry in entries_of(settled)], conflicts


def _readable(text: str) -> str:
    if "\0" in text:
        raise NightdeskError("The memory file is not text. Save it as UTF-8.")
    return text


def _entry(content: str, text: str) -> str:
    _readable(text)
    if not (line := " ".join(_BULLET.sub("", content).split())):
        raise NightdeskError("Give the entry as `content`: one fact, in a sentence.")
    return f"- {line}{newline_of(text)}"


def _pick(text: str, old: str) -> list[re.Match[str]]:
    """The entry that holds `old`, or one entry for each line of `old`; in the file's order."""
    if not plain(old):
        raise NightdeskError("Give as `old` a few words that only that entry has.")
    entries = [(entry, plain(entry[0])) for entry in ENTRY.finditer(_readable(text))]
    whole = any(plain(old) in key for _, key in entries)
    picked = {}
    for words in filter(None, map(plain, [old] if whole else old.splitlines())):
        found = [e for e, key in entries if key == words][:1] or [e for e, key in entries if words in key]
        if len(found) != 1:
            raise EntryError(f"{one_line(words)!r} is in {len(found)} entries; it must be in exactly one.")
        picked[found[0].start()] = found[0]
    return [picked[start] for start in sorted(picked)]


def _without(text: str, entries: Sequence[re.Match[str]]) -> str:
    for entry in reversed(entries):
        text = text[: entry.start()] + text[entry.end() :]
    return text


def plain(entry: str) -> str:
    return " ".join(_BULLET.sub("", entry).casefold().split())


def within_limit(before: str, after: str, target: str) -> str:
    """Give `after`, unless it has an entry that would not load, other than those that did not before."""
    old, new = (_settled(text)[0] for text in (before, after))
    old_beyond, new_beyond = (set(entries) - set(_fitting(entries, target)) for entries in (old, new))
    if not set(new) <= set(old) and new_beyond - old_beyond:
        excess = size(after) - LIMITS[target]
        raise EntryError(
            f"Nothing was saved: {MEMORY_FILES[target]} is full, and this would be {excess:,} characters "
            f"over its limit of {LIMITS[target]:,}. Make room in the same call: give in `old`, one per line, "
            "a few words of each entry to drop, and keep what matters of them in `content`."
        )
    return after


class EntryError(NightdeskError):
    """A refusal that the model can only act on if it sees the entries as they are now."""
