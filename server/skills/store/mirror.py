"""A copy of the store's commits under Nightdesk's home. It only ever gains history."""

from pathlib import Path

from .repository import BRANCH, Repository


class Mirror(Repository):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "mirror.git")

    def follow(self, source: Repository, commit: str, parent: str) -> None:
        self.prepare_bare()
        tip = self.resolve(BRANCH)
        if tip == commit:
            return
        self.receive(source, commit, tip if tip == parent else tip and source.resolve(tip))
        if tip and tip != parent and self.common_ancestor(tip, commit) != tip:
            self.run("update-ref", f"refs/heads/earlier-{tip[:12]}", tip)
        self.run("update-ref", BRANCH, commit)
        self.pack_now_and_then(commit)

    def lost_histories(self, head: str) -> list[str]:
        """The tips of those that have nothing in common with `head`, newest first."""
        tips = sorted(set(self.refs("refs/heads/").values()))
        lost = [tip for tip in tips if not (head and self.common_ancestor(tip, head))]
        return self.run("rev-list", "--no-walk", *lost).decode().split() if lost else []
