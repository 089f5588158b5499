"""The gate: decides by the approval mode and the user's rules, and otherwise asks."""

import asyncio
from collections.abc import Callable

import msgspec

from ..core.errors import NightdeskError, RejectedError
from ..core.events import Notice, Sink
from ..core.places import Places
from ..core.ports import Approval, Decision, Questions
from ..core.settings import ApprovalMode
from ..workspace.commands.allow_rules import AllowRules
from ..workspace.commands.rules import covering_rules, exact_rule

_NOT_DONE = {
    "edit": "The edit was rejected, and the file is unchanged.",
    "command": "The command was rejected, and did not run.",
    "read": "Reading this was rejected.",
    "save": "Saving was rejected.",
    "fetch": "The request was rejected, and nothing was fetched.",
    "tool": "The call was rejected, and did not run.",
    "confirm": "This was rejected, and nothing was done.",
}
_PLAN_MODE = "Plan mode is read-only. Describe the change instead; only the user can switch modes."
_PLAIN_READS = (
    " Commands that read work with their common options, in the workspace, with no variable or redirection: "
    "ls, cat, sed -n, find, rg, grep, and git log, show, diff or blame."
)


ALLOWED = Decision(decision="once")


class ReadOnlyCommand(Approval):
    """A command that its tool has already found to be plainly read-only."""


class AskedCommand(Approval):
    """A command that mode `auto` must ask about after all, as where there is no sandbox."""


class NetworkCommand(AskedCommand):
    """A command that wants the network inside the sandbox."""


class UnsandboxedCommand(AskedCommand):
    """A command that wants to leave the sandbox."""


class NobodyToAsk:
    """The gate for work that may do only what needs no yes."""

    def mode(self, session_id: str) -> ApprovalMode:
        return "plan"

    async def check(self, request: Approval) -> Decision:
        raise RejectedError("Nobody can be asked.")


class Approvals:
    def __init__(
        self, places: Places, questions: Questions, emit: Sink, mode: Callable[[str], ApprovalMode]
    ) -> None:
        """`mode` gives a session's approval mode as it is now."""
        self._places, self._questions, self._emit, self.mode = places, questions, emit, mode
        self._rules = AllowRules(places)
        self._for_session: set[tuple[str, str, str]] = set()
        self._asking = asyncio.Lock()

    async def check(self, request: Approval) -> Decision:
        if self._mode_allows(request) or isinstance(request, ReadOnlyCommand):
            return ALLOWED
        rules = self._covering(request)
        rule = rules[0] if rules else ""
        if self._is_settled(request, rules):
            return ALLOWED
        async with self._asking:
            # The answer to an earlier question, or a change of mode, may have settled this one.
            if self._mode_allows(request) or self._is_settled(request, rules):
                return ALLOWED
            answer = await self._questions.approve(msgspec.structs.replace(request, always=rule))
            if not answer.allowed:
                raise rejection(request, answer.reason, by_user=answer.decision == "reject")
            always = answer.decision == "always" and bool(rule)
            if request.kind == "fetch" or (always and request.kind == "edit"):
                self._for_session.add((request.session_id, request.kind, rule))
            if always and request.kind != "edit":
                await self._keep(request.kind, rule)
            return answer

    def _mode_allows(self, request: Approval) -> bool:
        if request.kind == "edit":
            return self.mode(request.session_id) in ("edits", "auto")
        runs = request.kind in ("command", "tool") and not isinstance(request, AskedCommand)
        return runs and self.mode(request.session_id) == "auto"

    def _is_settled(self, request: Approval, rules: list[str]) -> bool:
        """Whether an earlier answer allows it. No answer outranks plan mode."""
        if self.mode(request.session_id) == "plan" and request.kind in ("edit", "command", "tool"):
            raise rejection(
                request, _PLAN_MODE + (_PLAIN_READS if request.kind == "command" else ""), by_user=False
            )
        remembered = any((request.session_id, request.kind, rule) in self._for_session for rule in rules)
        return remembered or (bool(rules) and self._rules.allows(request.kind, rules))

    def _covering(self, request: Approval) -> list[str]:
        """The rules that would allow it. "Always" keeps the first."""
        match request.kind:
            case "command" if isinstance(request, NetworkCommand):
                return [f"with the network, {exact_rule(request.subject)}"]
            case "command" if isinstance(request, UnsandboxedCommand):
                return [f"outside the sandbox, {exact_rule(request.subject)}"]
            case "command":
                return covering_rules(request.subject, self._places.root)
            case "edit":
                return ["every edit in this session"]
            case "save":
                return ["saving files before a command"]
            case "fetch":
                return [f"fetching from {request.subject.lower()}"]
            case "tool":
                return [f"every call of {request.subject}"]
        return []

    async def _keep(self, kind: str, rule: str) -> None:
        try:
            await asyncio.to_thread(self._rules.add, kind, rule)
        except (NightdeskError, OSError) as error:
            self._emit(Notice(message=f"Allowed only this once, as the rule cannot be saved. {error}"))


def rejection(request: Approval, reason: str, *, by_user: bool) -> RejectedError:
    advice = f"Reason: {reason}" if reason else "Do not try it another way; ask the user what they want."
    error = RejectedError(f"{_NOT_DONE[request.kind]} {advice}")
    error.by_user, error.reason = by_user, reason if by_user else ""
    return error
