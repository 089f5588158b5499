"""Finds the text that an edit names and replaces it, or says exactly why not."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from difflib import get_close_matches
from itertools import accumulate

from ...core.decoding import BOM
from ...core.diffs import changes, unified
from ...core.errors import NightdeskError
from ...core.lines import split_lines
from ...core.text import clip, newline_of
from .documents import MAX_BYTES
from .encoding import plain, respell
from .paging import Mask, numbered

_MAX_PLACES = 10_000
_HINT_CHARACTERS = 2_000


def replace(
    name: str, text: str, old: str, new: str, *, everywhere: bool, seen: str | None, mask: Mask = str
) -> tuple[str, list[int]]:
    """Gives the new text, and the lines where `old` began: none if the edit has been made already.

    `seen` is the file as the agent last read it. `mask` hides secrets in what an error quotes.
    """
    view, old, new = plain(text), plain(old).removeprefix(BOM), plain(new).removeprefix(BOM)
    if not old:
        raise NightdeskError("`old` is empty. Give the text to replace, or use write_file for a new file.")
    if old == new:
        raise NightdeskError("`old` and `new` are the same, so there is nothing to change.")
    starts = _occurrences(view, old, len(old) if everywhere else 1)
    if _is_applied(view, starts, old, new):
        return text, []
    previous = view if seen is None or seen == text else plain(seen)
    if previous != view and old in previous and (not starts or _is_stale(previous, view, starts, old)):
        diff = clip(unified(mask(previous), mask(view), name), _HINT_CHARACTERS)
        raise NightdeskError(
            f"Not changed: that text was changed since you read {name}. Read it again.\n{diff}"
        )
    if not starts:
        done = "`new` is, so the edit may have been made. " if new.strip() and view.count(new) == 1 else ""
        raise NightdeskError(f"`old` is not in {name}. {done}{_nearest(mask(view), mask(old))}")
    gaps = zip([0, *starts], starts, strict=False)
    lines = list(accumulate((view.count("\n", *gap) for gap in gaps), initial=1))[1:]
    if len(starts) > 1 and not everywhere:
        where = ", ".join(map(str, lines[:10]))
        raise NightdeskError(
            f"`old` occurs more than once in {name}, at lines {where}. Add context, or set `all`."
        )
    if len(starts) > _MAX_PLACES or (len(new) - len(old)) * len(starts) > MAX_BYTES:
        raise NightdeskError(
            f"The edit is too large: the limits are {_MAX_PLACES:,} places and {MAX_BYTES:,} bytes."
        )
    return _splice(text, starts, old, new), lines


def _occurrences(view: str, old: str, step: int) -> list[int]:
    starts: list[int] = []
    start = view.find(old)
    while start >= 0 and len(starts) <= _MAX_PLACES:
        starts.append(start)
        start = view.find(old, start + step)
    return starts


def _is_applied(view: str, starts: list[int], old: str, new: str) -> bool:
    """An edit that adds text beside `old` still matches once it is made, and a retry would add it twice."""
    offsets = _occurrences(new, old, 1)[:100]
    return bool(starts) and all(
        any(start >= offset and view.startswith(new, start - offset) for offset in offsets)
        for start in starts
    )


def _is_stale(previous: str, view: str, starts: list[int], old: str) -> bool:
    """A match can survive a change: `x = 1` is still found after the user made it `x = 10`."""
    lines = split_lines(view)
    offsets = list(accumulate(map(len, lines), initial=0))
    changed = changes(split_lines(previous), lines)
    ends = [offsets[change.new_end] for change in changed]
    for start in starts:
        index = bisect_right(ends, start)
        if index < len(changed) and offsets[changed[index].new_start] < start + len(old):
            return True
    return False


def _splice(text: str, starts: list[int], old: str, new: str) -> str:
    # Each CRLF is one character shorter in the plain view, where the matches were found.
    shortened = [match.start() - number for number, match in enumerate(re.finditer("\r\n", text))]
    usual = newline_of(text) if shortened else "\n"
    pieces: list[str] = []
    position = 0
    for found in starts:
        start, end = (offset + bisect_left(shortened, offset) for offset in (found, found + len(old)))
        line_end = text.find("\n", start) if shortened else -1
        ending = usual if line_end < 0 else newline_of(text[max(0, line_end - 1) : line_end + 1])
        pieces += text[position:start], respell(text[start:end], new, ending)
        position = end
    return "".join(pieces) + text[position:]


def _nearest(view: str, old: str) -> str:
    lines, wanted = view.split("\n"), old.strip("\n").split("\n")
    start = _best_start([line.strip() for line in lines], [line.strip() for line in wanted])
    if start is None:
        return "Nothing in it is similar; read the file."
    found = lines[start : start + len(wanted)]
    how = "differs only in whitespace" if "".join("".join(found).split()) == "".join(old.split()) else "is"
    shown = "\n".join(numbered(number, line) for number, line in enumerate(found, start + 1))
    return f"The nearest match {how}:\n{clip(shown, _HINT_CHARACTERS)}"


def _best_start(lines: list[str], wanted: list[str]) -> int | None:
    """Where most lines agree; failing that, around the line that is most like the longest one."""
    places = {line: offset for offset, line in enumerate(wanted) if len(line) > 3}
    votes = Counter(number - places[line] for number, line in enumerate(lines) if line in places)
    if votes:
        return max(0, votes.most_common(1)[0][0])
    longest = max(wanted, key=len)
    words = set(re.findall(r"\w+", longest[:200]))
    shared = Counter({line[:200]: sum(word in line for word in words) for line in lines})
    for best in get_close_matches(longest[:200], [line for line, _ in shared.most_common(50)], 1, 0.5):
        return max(0, [line[:200] for line in lines].index(best) - wanted.index(longest))
    return None
