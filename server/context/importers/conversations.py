"""Turns files of any known form into conversations, and notes what cannot be read."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from ...core.errors import NightdeskError
from ...core.messages import Message
from ...core.places import Places
from ...core.text import printable
from ..chat_form import from_chat
from . import hermes, sharegpt
from .entries import Header, ImportedMessage, Proven, assemble
from .folders import AgentFormat, is_conversation, is_own, recognise
from .records import ParsedRecord, read_records

_LONGEST_ID = 500
_TOO_DEEP = "A message is nested too deeply, or holds too long a value."


class FoundConversation(NamedTuple):
    line: int
    session_id: str
    read: Callable[[], Iterator[ImportedMessage]]
    """Starts from the first message each time."""
    agent: str = ""
    """Empty for chat form and ShareGPT, which are in memory whole."""
    own: bool = False
    parent: str = ""


@dataclass
class ConversationReader:
    places: Places
    proven: Proven | None
    """Without it, no session counts as the user's own."""
    complain: Callable[[Path, int, str], None]
    """Takes a file, a line and why that was skipped."""
    done: int = 0
    """Bytes read so far."""

    def conversations(self, path: Path, *, only_own: bool = False) -> Iterator[FoundConversation]:
        if path.name == hermes.DATABASE:
            for header, size in hermes.sessions(path):
                self.done += size
                found = self._of_agent(hermes, header, path, partial(_rows, path, header.session_id))
                if found.own or not only_own:
                    yield found
            return
        records = read_records(path)
        read, known = recognise(records, path)
        if known:
            # A pipe cannot be read twice, so the first reading goes on from the header.
            readings = chain([chain(read, records)], iter(partial(_read_again, path), None))
            yield self._of_agent(*known, path, readings.__next__)
            return
        for parsed in self._readable(chain(read, records), path):
            try:
                yield _whole(parsed)
            except NightdeskError as error:
                self.complain(path, parsed.line, str(error))

    def _of_agent(
        self, agent: AgentFormat, header: Header, path: Path, records: Callable[[], Iterable[ParsedRecord]]
    ) -> FoundConversation:
        own = bool(self.proven) and is_own(agent, path, header, self.places)

        def entries() -> Iterator[ImportedMessage]:
            for parsed in self._readable(records(), path):
                try:
                    if not isinstance(parsed.value, dict):
                        self.complain(path, parsed.line, "It is not an object.")
                    else:
                        yield from agent.entries(parsed.value)
                except (RecursionError, ValueError):
                    self.complain(path, parsed.line, _TOO_DEEP)

        def read() -> Iterator[ImportedMessage]:
            history = assemble(entries(), self.proven if own else None)
            return history if own and header.attended else map(_untyped, history)

        # The user's own sessions have ids of their own, so that a copy from elsewhere never runs into one.
        prefix = f"{agent.NAME.split()[0].lower()}-" if own else ""
        name = header.session_id if _is_id(header.session_id) else printable(path.stem).replace("\n", " ")
        return FoundConversation(
            1, prefix + name, read, agent.NAME, own, header.parent and prefix + header.parent
        )

    def _readable(self, records: Iterable[ParsedRecord], path: Path) -> Iterator[ParsedRecord]:
        for parsed in records:
            self.done += parsed.size
            if parsed.problem:
                self.complain(path, parsed.line, parsed.problem)
            else:
                yield parsed


def holds_conversations(path: Path) -> bool:
    """Whether a file that was found in a folder begins as one of the known forms."""
    with suppress(NightdeskError):
        if path.name == hermes.DATABASE:
            return bool(hermes.sessions(path))
        read, known = recognise(read_records(path), path)
        return bool(known or (read and is_conversation(read[-1].value)))
    return False


def digest(messages: list[Message]) -> str:
    """Part of an id that comes out the same when the file is imported again."""
    return hashlib.sha256(msgspec.json.encode(messages)).hexdigest()[:8]


def _read_again(path: Path) -> Iterator[ParsedRecord]:
    if not path.is_file():
        raise NightdeskError("Another conversation has this id. Import it from a file, not a pipe.")
    return read_records(path)


def _rows(database: Path, session_id: str) -> Iterator[ParsedRecord]:
    return (ParsedRecord(0, 0, row) for row in hermes.messages(database, session_id))


def _untyped(entry: ImportedMessage) -> ImportedMessage:
    message = entry.message
    if message.role != "user":
        return entry
    return entry._replace(message=replace(message, text="", appended=message.content))


def _whole(parsed: ParsedRecord) -> FoundConversation:
    record: dict[str, Any] = parsed.value
    if not is_conversation(record):
        raise NightdeskError('It is not an object with a list of "messages".')
    try:
        _, messages = from_chat(
            [*sharegpt.as_chat(record["messages" if "messages" in record else "conversations"])]
        )
    except (RecursionError, ValueError) as error:
        raise NightdeskError(_TOO_DEEP) from error
    if not messages:
        raise NightdeskError("It has no messages, other than a system prompt.")
    given = record.get("id")
    name = f"import-{digest(messages)}" if given is None or given == "" else given
    if type(name) not in (str, int) or not _is_id(str(name)):
        raise NightdeskError(f'Its "id" is not one line of text of at most {_LONGEST_ID} characters.')
    return FoundConversation(parsed.line, str(name), lambda: map(ImportedMessage, messages))


def _is_id(name: str) -> bool:
    return 0 < len(name) <= _LONGEST_ID and printable(name) == name and "\n" not in name
