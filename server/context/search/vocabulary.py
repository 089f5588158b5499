"""Which terms the index holds, and in how many documents. Each answer maps terms to those counts."""

import json
import sqlite3
from collections.abc import Iterable
from string import ascii_lowercase

from ...core.words import is_unspaced, stems, terms

_MOST_OPTIONS = 8
_SHORTEST_STEM = 4
_ENDINGS = "d e g l n r s t y ce le ng nt on ss te ty ve ze ent ess ion ity tion".split()  # noqa: SIM905
_SHORTEST_TYPO, _LONGEST_TYPO = 5, 20
_FIRST_UNSPACED, _AFTER_ALL = "\u0e00", "\U0010ffff"
_RANGE = "SELECT term, documents FROM terms WHERE term >= ? AND term < ?"
_COMMONEST = f"ORDER BY documents DESC LIMIT {_MOST_OPTIONS}"


def known(db: sqlite3.Connection, candidates: Iterable[str]) -> dict[str, int]:
    query = "SELECT term, documents FROM terms WHERE term IN (SELECT value FROM json_each(?))"
    return dict(db.execute(query, (json.dumps(list(candidates)),)))


def completions(db: sqlite3.Connection, start: str) -> dict[str, int]:
    """The commonest terms that `start` could become. FTS5's own prefix query merges all their postings."""
    options = _starting_with(db, start)
    if is_unspaced(start):
        ending = db.execute(
            f"{_RANGE} AND term GLOB ? {_COMMONEST}", (_FIRST_UNSPACED, _AFTER_ALL, f"?{start}")
        )
        return options | dict(ending)
    # A half-typed word can already be longer than its stem: "migrati" and "migrat".
    finished = stems(start + ending for ending in _ENDINGS)
    return options | known(db, [*terms(start)[-1:], *filter(start.startswith, finished)])


def relatives(db: sqlite3.Connection, term: str) -> dict[str, int]:
    """Longer and shorter forms that stemming keeps apart, such as "config" and "configur"."""
    if len(term) < _SHORTEST_STEM or not term.isalpha():
        return {}
    shorter = (term[:-cut] for cut in range(1, 4) if len(term) - cut >= _SHORTEST_STEM)
    return _starting_with(db, term) | known(db, shorter)


def corrections(db: sqlite3.Connection, word: str) -> dict[str, int]:
    """The terms of words that are one slip of the keyboard away."""
    if not (_SHORTEST_TYPO <= len(word) <= _LONGEST_TYPO and word.isascii() and word.isalpha()):
        return {}
    slips: list[str] = []
    for at in range(1, len(word) + 1):
        head, tail = word[:at], word[at:]
        slips += head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]
        slips += (head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:]))
    options = known(db, stems(slips))
    return dict(sorted(options.items(), key=lambda option: -option[1])[:_MOST_OPTIONS])


def _starting_with(db: sqlite3.Connection, start: str) -> dict[str, int]:
    return dict(db.execute(f"{_RANGE} {_COMMONEST}", (start, start + _AFTER_ALL)))
