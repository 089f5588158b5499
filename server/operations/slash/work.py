"""The slash commands that steer the work of a session."""

import asyncio
from typing import Any, get_args

import msgspec

from ...core.errors import NightdeskError
from ...core.settings import ApprovalMode, Effort
from .. import load, status, turns
from ..conversation import Conversation
from .arguments import CommandResult, by_number, current_session, no_arguments, one_of

MODES: dict[ApprovalMode, str] = {
    "plan": "It only reads, and ends with a plan.",
    "ask": "Edits and commands need your yes.",
    "edits": "Edits in the workspace need no yes.",
    "auto": "Edits and commands need no yes.",
}


async def mode(conversation: Conversation, given: str) -> CommandResult:
    now = await _configure(conversation, approval=given and one_of(given, list(MODES)))
    others = "" if given else f" The modes are {', '.join(MODES)}."
    return CommandResult(f"Mode: {now.approval}. {MODES[now.approval]}{others}")


async def model(conversation: Conversation, given: str) -> CommandResult:
    if len(given.split()) > 1:
        raise NightdeskError("A model's name is one word.")
    now = await _configure(conversation, model=given)
    return CommandResult(now.problem or f"Model: {now.model or 'the one that the server offers'}")


async def effort(conversation: Conversation, given: str) -> CommandResult:
    now = await _configure(conversation, effort=given and one_of(given, get_args(Effort)))
    return CommandResult(f"Effort: {now.effort or 'left to the model'}")


async def go(conversation: Conversation, given: str) -> CommandResult:
    if (await conversation.status()).approval != "plan":
        raise NightdeskError("There is no plan to carry out. `/mode plan` starts planning.")
    approval: Any = one_of(given or "ask", list(MODES)[1:])
    params = turns.AcceptPlanParams(current_session(conversation), approval)
    return CommandResult(stop=(await turns.accept_plan(conversation.app, params)).stop)


async def briefing(conversation: Conversation, given: str) -> CommandResult:
    no_arguments(given)
    return CommandResult("\n\n".join(conversation.briefing) or "Nothing went with your last message.")


async def compact(conversation: Conversation, given: str) -> CommandResult:
    await turns.compact(conversation.app, turns.CompactParams(current_session(conversation), given))
    return CommandResult()


async def remedy(conversation: Conversation, given: str) -> CommandResult:
    number, _, value = given.partition(" ")
    chosen = by_number(number, conversation.remedies)
    if chosen.ask_for and not value:
        raise NightdeskError(f"Add the {chosen.ask_for}: /do {number} {chosen.ask_for.upper()}")
    operation = await asyncio.to_thread(load, chosen.command)
    argument = chosen.argument | ({chosen.ask_for: value.strip()} if chosen.ask_for else {})
    result = await operation.run(conversation.app, msgspec.convert(argument, operation.params))
    return CommandResult(getattr(result, "message", "Done."))


async def _configure(conversation: Conversation, **choices: Any) -> status.WorkspaceStatus:
    if not any(choices.values()):
        return await conversation.status()
    params = status.ConfigureParams(await conversation.start(), **choices)
    return await status.configure(conversation.app, params)
