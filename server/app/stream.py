"""Works out from a turn's events which text belongs together and which is void, for every front end."""

import os

from ..core.events import Event, Reasoning, Retry, Spent, Steered, Text


class ReplyStream:
    def __init__(self) -> None:
        self._pieces: list[Text | Reasoning] = []
        """Of the reply that is under way."""
        self._interrupted = False

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self._pieces if isinstance(piece, Text))

    def annotate(self, event: Event) -> None:
        match event:
            case Text() | Reasoning():
                joins = self._pieces and type(self._pieces[-1]) is type(event) and not self._interrupted
                event.block = self._pieces[-1].block if joins else os.urandom(6).hex()
                self._pieces.append(event)
                self._interrupted = False
            case Steered():
                self._interrupted = True
            case Retry():
                event.void = tuple(dict.fromkeys(piece.block for piece in self._pieces))
                self._pieces.clear()
            case Spent(role="agent", answered=True):
                event.context_tokens = event.usage.tokens
                self._pieces.clear()
