"""What the workspace knows of the tool call that it serves."""

from typing import Protocol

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
