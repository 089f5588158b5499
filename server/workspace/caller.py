"""What the workspace knows of the tool call that it serves."""

from dataclasses import dataclass, field
from typing import Protocol

from ..core.errors import RejectedError
from ..core.ports import Approval
from ..core.transcript import Transcript


class Caller(Protocol):
    @property
    def session_id(self) -> str: ...
    @property
    def turn(self) -> int: ...
    @property
    def transcript(self) -> Transcript: ...
    async def approve(self, request: Approval) -> object: ...


@dataclass
class Unattended:
    """A caller outside any turn. Nobody can be asked."""

    transcript: Transcript = field(default_factory=lambda: Transcript("", "", []))
    turn: int = 0

    @property
    def session_id(self) -> str:
        return self.transcript.session_id

    async def approve(self, request: Approval) -> None:
        raise RejectedError("Nobody can be asked.")
