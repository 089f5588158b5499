"""What the user has turned down: commits that stand reverted, and proposals that were rejected."""

from collections.abc import Mapping

from ...core.errors import NightdeskError
from . import history
from .history import REJECTED, Commit
from .relearning import Lesson, lesson_of
from .repository import FileChange, Repository


class RejectedLessons:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._reverted: tuple[str, list[str]] = ("", [])
        self._commits: dict[str, Commit] = {}
        self._lessons: dict[str, Lesson] = {}

    def reverted(self, head: str) -> list[str]:
        known = self._reverted
        if known[0] != head:
            known = self._reverted = (head, history.reverted(self._repository, head) if head else [])
        return known[1]

    def carry_over(self, parent: str, commit: str) -> None:
        """`commit` reverts nothing, which spares the next change a walk through the history."""
        if (known := self._reverted)[0] == parent:
            self._reverted = (commit, known[1])

    def turned_down(self, head: str) -> list[Commit]:
        """The agents' commits among them, newest first."""
        ids = [*self.reverted(head), *self._repository.refs(REJECTED).values()]
        new = [commit for commit in ids if commit not in self._commits]
        for start in range(0, len(new), 500):
            found = history.commits(self._repository, "--no-walk", *new[start : start + 500])
            self._commits |= {commit.id: commit for commit in found}
        lessons = (self._commits[c] for c in ids if c in self._commits)
        learned = (c for c in lessons if c.provenance.origin not in ("user", "hub") and not c.reverts)
        return sorted(learned, key=lambda commit: commit.date, reverse=True)

    def refuse_relearning(self, head: str, changes: Mapping[str, FileChange]) -> None:
        if not (refused := self.turned_down(head)):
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
