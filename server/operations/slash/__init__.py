"""Takes what the user typed: a slash command runs its operation, and anything else goes to the model."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

from ...app.shapes import AskParams
from ...core.errors import NightdeskError
from ...core.events import Failure
from ...core.settings import load_settings
from .. import turns
from ..conversation import Conversation
from . import history, lessons, work
from .arguments import CommandResult


class SlashCommand(NamedTuple):
    run: Callable[[Conversation, str], Awaitable[CommandResult]]
    hint: str
    """What may follow its name."""
    description: str
    is_turn: bool = False


COMMANDS = {
    "mode": SlashCommand(work.mode, "plan|ask|edits|auto", "Show or set what needs your yes"),
    "model": SlashCommand(work.model, "NAME", "Show or set the model"),
    "effort": SlashCommand(work.effort, "LEVEL", "Show or set the reasoning effort"),
    "go": SlashCommand(work.go, "ask|edits|auto", "Carry out the plan", is_turn=True),
    "briefing": SlashCommand(work.briefing, "", "Show what went with your last message"),
    "changes": SlashCommand(history.show_changes, "all", "Show what the last turn, or all turns, changed"),
    "undo": SlashCommand(history.undo, "", "Take back the last turn's changes"),
    "redo": SlashCommand(history.redo, "", "Bring back what was undone"),
    "rewind": SlashCommand(history.go_back, "N both|files|conversation", "Go back to before a message"),
    "compact": SlashCommand(work.compact, "FOCUS", "Summarise the conversation to free room"),
    "search": SlashCommand(history.search, "WORDS", "Search past sessions"),
    "lessons": SlashCommand(lessons.lessons, lessons.HINT, "See what was learned, and overrule it"),
    "do": SlashCommand(work.remedy, "N", "Take a step that a message offered"),
}
SESSION_COMMANDS = {
    "new": SlashCommand(history.new, "", "Start a new session"),
    "resume": SlashCommand(history.resume, "N|ID", "List sessions, or continue one"),
}
"""For a front end that has no list of sessions of its own."""


async def send(
    conversation: Conversation, params: AskParams, commands: Mapping[str, SlashCommand] = COMMANDS
) -> CommandResult:
    """Run a command or a turn. A failure is emitted, not raised. Cancelling the call stops the work."""
    app, (word, *rest) = conversation.app, params.prompt.split(maxsplit=1) or [""]
    command, given = commands.get(word[1:].lower()) if word[:1] == "/" else None, "".join(rest).strip()
    try:
        # What follows `/mode plan` or `/undo` must wait for it. A turn lets go, so that it can be steered.
        async with conversation.in_order:
            app.settings = await asyncio.to_thread(load_settings, app.overrides)
            if command and not command.is_turn:
                return await command.run(conversation, given)
            if not command:
                params.session_id = await conversation.start()
        if command:
            return await command.run(conversation, given)
        return CommandResult(stop=(await turns.ask(app, params)).stop)
    except (NightdeskError, OSError) as error:
        app.emit(Failure(message=str(error), remedy=getattr(error, "remedy", None)))
        return CommandResult(stop="error")
