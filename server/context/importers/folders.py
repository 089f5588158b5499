"""Finds the transcripts that other agents keep of their work in this workspace."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Protocol

from ...core.checkouts import find_checkout
from ...core.errors import NightdeskError
from ...core.places import Places
from . import claude_code, codex, hermes, pi
from .entries import Header, ImportedMessage, Record
from .records import ParsedRecord, read_records

HEADER_LINES = 100


class AgentFormat(Protocol):
    NAME: str
    HOME_VARIABLE: str
    HOME: str

    @property
    def TRANSCRIPTS(self) -> tuple[str, ...]: ...

    def header(self, records: Sequence[Record], path: Path) -> Header | None:
        """None unless the file that begins with these records is this agent's."""
        ...

    def entries(self, record: Record) -> Iterator[ImportedMessage]: ...


AGENTS: tuple[AgentFormat, ...] = (codex, pi, claude_code, hermes)


class FoundTranscript(NamedTuple):
    agent: str
    path: Path
    size: int
    """Of this workspace's part of it. Transcripts only grow, so the same size means nothing new."""


def find_transcripts(places: Places) -> list[FoundTranscript]:
    """Of other workspaces' transcripts, only the first lines are read, which say where they ran."""
    found = []
    for agent in AGENTS:
        home = _home(agent, places)
        for path in (path for pattern in agent.TRANSCRIPTS for path in home.glob(pattern)) if home else ():
            with suppress(NightdeskError, OSError):
                if size := path.is_file() and _size_here(agent, path, places):
                    found.append(FoundTranscript(agent.NAME, path, size))
    return found


def recognise(
    records: Iterator[ParsedRecord], path: Path
) -> tuple[list[ParsedRecord], tuple[AgentFormat, Header] | None]:
    """Read until it is clear whose transcript this is. Gives what was read, too."""
    read, objects = [], []
    for parsed in islice(records, HEADER_LINES):
        read.append(parsed)
        if isinstance(parsed.value, dict):
            if is_conversation(parsed.value):
                break
            objects.append(parsed.value)
            for agent in AGENTS:
                if header := agent.header(objects, path):
                    return read, (agent, header)
    return read, None


def is_conversation(value: object) -> bool:
    """Whether it is a whole conversation, in chat form or ShareGPT's."""
    return isinstance(value, dict) and isinstance(value.get("messages", value.get("conversations")), list)


def is_own(agent: AgentFormat, path: Path, header: Header, places: Places) -> bool:
    """Whether the user's own agent wrote it, while working in this workspace."""
    home = _home(agent, places)
    return bool(home and path.resolve().is_relative_to(home) and _ran_here(header, places))


def _size_here(agent: AgentFormat, path: Path, places: Places) -> int:
    if path.name == hermes.DATABASE:
        return sum(size for header, size in hermes.sessions(path) if _ran_here(header, places))
    known = recognise(read_records(path), path)[1]
    return path.stat().st_size if known and is_own(agent, path, known[1], places) else 0


def _home(agent: AgentFormat, places: Places) -> Path | None:
    """None if it lies in the checkout, where whoever wrote the repository could have put it."""
    home = Path(os.environ.get(agent.HOME_VARIABLE) or Path.home() / agent.HOME).expanduser().resolve()
    return None if places.checkout and home.is_relative_to(places.checkout) else home


def _ran_here(header: Header, places: Places) -> bool:
    """Subfolders and linked worktrees count, as they share the log. A repository inside this one does not."""
    with suppress(OSError, ValueError, RuntimeError):
        if os.path.isabs(header.folder):
            folder = Path(header.folder).resolve()
            return find_checkout(folder)[1] == places.git_dir and bool(
                places.git_dir or folder == places.root
            )
    return False
