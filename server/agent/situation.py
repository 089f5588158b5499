"""Tells the model its mode, the sandbox's limits, the date, the branch and the folder, and each change."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date

from ..core.places import Places
from ..core.settings import ApprovalMode, Settings
from ..core.text import one_line
from .tool import Call, Note, Watcher

_MODES = {
    "plan": "Mode: plan. You can only read, also with commands such as git log or rg. End with a plan "
    "for the user to accept.",
    "ask": "Mode: ask. The user approves each command, and the edits of a reply together.",
    "edits": "Mode: edits. Edits need no approval; commands do.",
    "auto": "Mode: auto. Commands run in a sandbox: writes only in the workspace and /tmp, {network}.",
}


class Situation(Watcher):
    def __init__(self, places: Places, settings: Callable[[], Settings]) -> None:
        self._places, self._settings = places, settings

    def for_prompt(self, mode: ApprovalMode) -> str:
        """How things stand when a session begins."""
        return " ".join(filter(None, self._facts(mode).values()))

    def note(self, call: Call, *, moved_from: str = "") -> Note:
        """What has changed, at the start of a turn. `moved_from` is the last turn's folder, if another."""
        facts = self._facts(call.mode)
        if moved_from:
            facts["folder"] = (
                f"The workspace is now {self._places.root}, not {moved_from}. Paths and commands refer to "
                "it, and its files may differ from what you saw."
            )
        return _news(facts, call)

    async def after_calls(self, call: Call, touched: Sequence[str]) -> Note:
        return _news({"mode": self._mode(call.mode)}, call) if call.role.name != "review" else Note()

    def _facts(self, mode: ApprovalMode) -> dict[str, str]:
        return {"mode": self._mode(mode), "date": f"Date: {date.today()}.", "branch": self._branch()}

    def _mode(self, mode: ApprovalMode) -> str:
        return _MODES[mode].format(network="network on" if self._settings().sandbox.network else "no network")

    def _branch(self) -> str:
        if not (checkout := self._places.checkout):
            return ""
        git = checkout / ".git"
        with suppress(OSError, ValueError):
            if git.is_file():  # A linked worktree has a HEAD of its own.
                git = checkout / os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip()
            _, named, branch = os.fsdecode((git / "HEAD").read_bytes()).partition("ref: refs/heads/")
            return f"Branch: {one_line(branch)}." if named else "No branch is checked out."
        return ""


def _news(facts: dict[str, str], call: Call) -> Note:
    told = call.transcript.facts
    new = {
        topic: fact
        for topic, fact in facts.items()
        if (told[topic] != fact if topic in told else fact not in call.transcript.system)
    }
    return Note(f"[{' '.join(new.values())}]", new) if new else Note()
