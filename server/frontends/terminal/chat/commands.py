"""The chat's slash commands, and the completion of commands, skills and files."""

import re
from collections.abc import AsyncGenerator, Iterable
from contextlib import suppress

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from ....app.app import App
from ....core.errors import NightdeskError
from ....operations import completion, slash
from ....operations.conversation import Conversation
from ....operations.slash.arguments import CommandResult

LEAVING = ("/quit", "/exit")
_MENTION = re.compile(r'(?<!\S)(?:@"[^"]*|[@/]\S*)$')
_KEYS = """\
Enter sends, and steers a turn that is under way. Alt-Enter, or \\ and Enter, starts a new line.
Escape stops the turn. Ctrl-D or /quit leaves. @ attaches a file, and / also starts a skill."""


async def _help(conversation: Conversation, given: str) -> CommandResult:
    lines = [
        f"/{name} {command.hint}".strip() + f": {command.description}" for name, command in COMMANDS.items()
    ]
    return CommandResult("\n".join([*lines, "", _KEYS]))


COMMANDS = slash.SESSION_COMMANDS | slash.COMMANDS | {"help": slash.SlashCommand(_help, "", "Show this list")}


class MentionCompleter(Completer):
    def __init__(self, app: App) -> None:
        self._app = app

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        """The commands, which count only at the start of a message."""
        typed = document.text_before_cursor
        for name, command in COMMANDS.items():
            if typed and f"/{name}".startswith(typed):
                yield Completion(f"/{name}", -len(typed), display_meta=command.description)

    async def get_completions_async(
        self, document: Document, complete_event: CompleteEvent
    ) -> AsyncGenerator[Completion, None]:
        for command in self.get_completions(document, complete_event):
            yield command
        if word := _MENTION.search(document.current_line_before_cursor[-300:]):
            with suppress(NightdeskError, OSError):
                for found in await completion.complete(self._app, completion.CompleteParams(word[0])):
                    yield Completion(found.text, -len(word[0]), display_meta=found.detail)
