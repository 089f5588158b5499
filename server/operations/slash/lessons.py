"""`/lessons`: see what was learned, and overrule it."""

from ...core.errors import NightdeskError
from ...core.text import one_line
from .. import guard, skill_history, skill_list, skills, turns
from ..conversation import Conversation
from ..looking import LookParams
from .arguments import CommandResult, current_session, no_arguments, one_of

HINT = "show|revert|accept|reject|allow NAME, or review"
_VERBS = ("show", "revert", "accept", "reject", "allow", "review")
_LISTED = 10


async def lessons(conversation: Conversation, given: str) -> CommandResult:
    if not given:
        return await _overview(conversation)
    word, _, rest = given.partition(" ")
    app, verb, name = conversation.app, one_of(word, _VERBS), rest.strip()
    if verb == "review":
        no_arguments(name)
        params = turns.SessionParams(current_session(conversation))
        return CommandResult((await turns.review(app, params)).message)
    if not name:
        raise NightdeskError(f"Name a skill or a commit: /lessons {verb} NAME")
    if verb == "allow":
        allowed = await guard.allow(app, guard.AllowSkillParams(name))
        return CommandResult(f"Allowed {name}." if allowed else f"The guard holds nothing of {name}.")
    target = skills.SkillRevertParams(name)
    if verb == "show":
        shown = await skill_history.diff(app, target)
        quote = shown.entry.quote and f"Evidence: {one_line(shown.entry.quote, 1_000)}"
        lines = shown.entry.subject, shown.entry.reason, quote, *shown.entry.doubts
        return CommandResult("\n".join(filter(None, lines)), shown.diff)
    act = {"revert": skills.revert, "accept": skills.accept, "reject": skills.reject}[verb]
    return CommandResult((await act(app, target)).message)


async def _overview(conversation: Conversation) -> CommandResult:
    app = conversation.app
    await skill_list.list_skills(app, skill_list.SkillListParams())  # It announces what the guard holds.
    log = await skill_history.log(app, skill_history.SkillLogParams(limit=_LISTED))
    lines = [f"{e.commit[:8]} {e.subject}{' (reverted)' if e.reverted else ''}" for e in log]
    lines += [
        f"{e.commit[:8]} {e.subject} (proposed)" for e in await skill_history.proposals(app, LookParams())
    ]
    return CommandResult("\n".join([*lines, f"/lessons {HINT}"]) if lines else "Nothing is learned yet.")
