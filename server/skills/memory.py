"""MEMORY.md and USER.md: short lists that change an entry at a time.

An entry is a line, usually a bullet, with the indented lines that continue it.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from ..core.errors import NightdeskError
from ..core.text import counted, encodable, newline_of, one_line
from .layout import MEMORY_FILES, check_usable, inside
from .screening import Screen

LIMITS = {"workspace": 3_000, "user": 1_500}
_MAX_READ = 1_000_000
_TITLES = {"workspace": "Memory of this workspace", "user": "Memory of the user"}
_END = r"(?:\r\n?|\n)"
ENTRY = re.compile(
    rf"(?:^|(?<=\r)|(?<=\A\ufeff))[ \t]*[^\s\ufeff][^\r\n]*(?:{_END}[ \t]+(?![-*+] )\S[^\r\n]*)*{_END}?", re.M
)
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
        text = _read(root, name)
    except (NightdeskError, OSError) as error:
        return f"[{name} is left out. {one_line(str(error), 300)}]"
    shown = shown_entries(text, target, screen)
    return f"## {_TITLES[target]} ({name})\n{shown}" if shown else ""


def entries(root: Path, target: str) -> list[str]:
    """Read all the entries, also those over the limit. They are not yet screened."""
    try:
        return _settled(_read(root, MEMORY_FILES[target]))[0]
    except (NightdeskError, OSError):
        return []


def shown_entries(text: str, target: str, screen: Screen) -> str:
    """What a model may read of a memory, then a line for each kind of thing that is left out."""
    name, room = MEMORY_FILES[target], LIMITS[target]
    entries, conflicts = _settled(text)
    shown, beyond = [], 0
    for entry in entries:
        if len(entry) < room:
            shown.append(entry)
            room -= len(entry) + 1
        else:
            beyond += 1
    fitting = len(shown)
    if shown and screen.objection(name, text.encode(errors="replace")):
        shown = [entry for entry in shown if not screen.objection(name, entry.encode())]
        if screen.objection(name, "\n".join(shown).encode()):
            shown = []
    omissions = {
        "blocked by the guard": fitting - len(shown),
        f"over the limit of {LIMITS[target]:,} characters": beyond,
        "in an unresolved git conflict": conflicts,
    }
    notes = [f"[Left out: {counted(number, 'item')} {why}.]" for why, number in omissions.items() if number]
    return "\n".join(shown + notes)


def _read(root: Path, name: str) -> str:
    check_usable(root)
    if not (file := inside(root, name)).is_file():
        return ""
    with file.open(encoding="utf-8-sig", errors="replace") as opened:
        return _readable(opened.read(_MAX_READ))


def _settled(text: str) -> tuple[list[str], int]:
    """The entries outside git conflicts, and the number of conflicts."""
    settled, conflicts = _CONFLICT.subn("", encodable(text).replace("\r\n", "\n"))
    return [entry[0].rstrip() for entry in ENTRY.finditer(settled)], conflicts


def _readable(text: str) -> str:
    if "\0" in text:
        raise NightdeskError("The memory file is not UTF-8 text. Save it as UTF-8.")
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
    # A file that hand edits took past the limit may still shrink.
    if (excess := size(after) - LIMITS[target]) > 0 and size(after) > size(before):
        raise EntryError(
            f"Nothing was saved: {MEMORY_FILES[target]} is full, and this would be {excess:,} characters "
            f"over its limit of {LIMITS[target]:,}. Make room in the same call: give in `old`, one per line, "
            "a few words of each entry to drop, and keep what matters of them in `content`."
        )
    return after


class EntryError(NightdeskError):
    """A refusal that the model can only act on if it sees the entries as they are now."""
