"""What slash commands share: reading their words, and the form of their result."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from ...core.errors import NightdeskError
from ...core.events import Stop
from ...core.text import one_line
from ..conversation import Conversation
from ..sessions import ShownSession

T = TypeVar("T")
Word = TypeVar("Word", bound=str)


class CommandResult(NamedTuple):
    text: str = ""
    """Plain text."""
    diff: str = ""
    stop: Stop = "done"
    resumed: ShownSession | None = None
    """The session to show, as it is now the current one."""
    draft: str = ""
    """A message that was taken back, for the user to change and send again."""


def one_of(word: str, allowed: Sequence[Word]) -> Word:
    for each in allowed:
        if each == word.lower():
            return each
    raise NightdeskError(f"“{one_line(word, 40)}” is none of {', '.join(allowed)}.")


def numbered(lines: Iterable[str]) -> str:
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))


def by_number(word: str, items: Sequence[T]) -> T:
    if not (word.isdecimal() and len(word) < 9 and 0 < int(word) <= len(items)):
        raise NightdeskError(
            f"Give a number from 1 to {len(items)}." if items else "There is none to choose."
        )
    return items[int(word) - 1]


def current_session(conversation: Conversation) -> str:
    """Operations take no id to mean the latest session, which may be another conversation's."""
    if not conversation.session_id:
        raise NightdeskError("This conversation has no turn yet. /resume continues an earlier one.")
    return conversation.session_id


def no_arguments(given: str) -> None:
    if given:
        raise NightdeskError(
            f"This command takes nothing after its name, so it was not run: {one_line(given)}"
        )
