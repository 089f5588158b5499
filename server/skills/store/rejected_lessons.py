"""Finds the lessons that the user reverted or rejected, and recognises them in other words."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from ...core.errors import NightdeskError
from ...core.words import is_stop_word, words
from ..format import SKILL_FILE, FormatError, parse
from ..layout import MEMORY_FILES, SKILLS
from . import history
from .history import REJECTED, Commit
from .repository import File, Repository, StoreChange

Pairs = frozenset[tuple[str, str]]

_NUMBERING = re.compile(r"^[\s#*]*(step )?\d+[.):](?!\d)")
_SAME = 0.6
_LONG_PASSAGE = 8


class Gist(NamedTuple):
    """What a change says that was not said before, as pairs of neighbouring telling words, stemmed."""

    kind: str
    pairs: Pairs

    def repeats(self, old: "Gist") -> bool:
        if self.kind != old.kind or not (shared := len(self.pairs & old.pairs)):
            return False
        mine, theirs = _numbers(self.pairs), _numbers(old.pairs)
        if mine - theirs and theirs - mine:
            return False  # The same sentence with another port or version is a correction.
        if shared >= _SAME * len(old.pairs) and shared >= min(2, len(self.pairs) - 1):
            return True
        if _words(self.pairs) == _words(old.pairs) and 2 * shared >= len(old.pairs):
            return True  # The same clauses in another order.
        return shared >= _LONG_PASSAGE and shared >= 0.8 * len(self.pairs)


class RejectedLessons:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._reverted: tuple[str, list[str]] = ("", [])
        self._commits: dict[str, Commit] = {}
        self._lessons: dict[str, Gist] = {}

    def reverted(self, head: str) -> list[str]:
        known = self._reverted
        if known[0] != head:
            known = self._reverted = (head, history.reverted(self._repository, head) if head else [])
        return known[1]

    def carry_over(self, parent: str, commit: str) -> None:
        """Note that `commit` reverts nothing, which spares the next change a walk through the history."""
        if (known := self._reverted)[0] == parent:
            self._reverted = (commit, known[1])

    def commits(self, head: str) -> list[Commit]:
        """List the agents' commits that stand reverted or were rejected, newest first."""
        ids = [*self.reverted(head), *self._repository.refs(REJECTED).values()]
        new = [commit for commit in ids if commit not in self._commits]
        for start in range(0, len(new), 500):
            found = history.commits(self._repository, "--no-walk", *new[start : start + 500])
            self._commits |= {commit.id: commit for commit in found}
        lessons = (self._commits[c] for c in ids if c in self._commits)
        learned = (c for c in lessons if c.provenance.origin not in ("user", "hub") and not c.reverts)
        return sorted(learned, key=lambda commit: commit.date, reverse=True)

    def refuse_relearning(self, head: str, changes: Mapping[str, StoreChange]) -> None:
        if not (refused := self.commits(head)):
            return
        lesson = lesson_of(changes)
        for commit in refused:
            if commit.id not in self._lessons:
                self._lessons[commit.id] = lesson_of(self._repository.changes(commit.id))
            if lesson.repeats(self._lessons[commit.id]):
                raise NightdeskError(
                    f"Nothing was saved: the user reverted or rejected this lesson ({commit.id[:8]} "
                    f"{commit.subject}). Do not save it again, in any wording."
                )


def lesson_of(changes: Mapping[str, StoreChange]) -> Gist:
    added: set[tuple[str, str]] = set()
    described: set[tuple[str, str]] = set()
    removed: set[tuple[str, str]] = set()
    for path, change in changes.items():
        if path.startswith(f"{SKILLS}/") or path in MEMORY_FILES.values():
            (old_description, old), (new_description, new) = (_pairs_in(path, file) for file in change)
            added |= new - old
            described |= new_description - old_description
            removed |= old - new
    # A skill is known by its text; its description counts only where nothing else changes.
    return (
        Gist("add", frozenset(added or described))
        if added or described
        else Gist("remove", frozenset(removed))
    )


def _pairs_in(path: str, file: File | None) -> tuple[Pairs, Pairs]:
    description, text = "", file.text if file else ""
    if file and path.endswith(f"/{SKILL_FILE}"):
        with suppress(FormatError):
            document = parse(text)
            description, text = document.description, document.body
    return _pairs(description), _pairs(text)


def _pairs(text: str) -> Pairs:
    lines = map(_telling, text[:200_000].casefold().splitlines())
    return frozenset(pair for terms in lines for pair in pairwise(terms * 2 if len(terms) == 1 else terms))


def _telling(line: str) -> list[str]:
    found = words(_NUMBERING.sub("", line).replace("_", " "))
    return [term for word, terms in found if not is_stop_word(word[0]) for term in terms]


def _words(pairs: Pairs) -> set[str]:
    return {word for pair in pairs for word in pair}


def _numbers(pairs: Pairs) -> set[str]:
    return {word for word in _words(pairs) if any(map(str.isdigit, word))}
