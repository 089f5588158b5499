"""What storage has to tell the user, such as that it repaired something."""

import logging
from collections import deque

from .events import Notice, Sink

log = logging.getLogger(__name__)


class Notices:
    """Carries messages from the threads that work on stored data to the front end."""

    def __init__(self) -> None:
        self.sink: Sink | None = None
        self._waiting: deque[str] = deque()

    def add(self, message: str) -> None:
        """Keep a message for the next delivery. Any thread may call it."""
        self._waiting.append(message)

    def deliver(self) -> None:
        """Send what waits. Call it on the event loop."""
        while self._waiting:
            message = self._waiting.popleft()
            if self.sink:
                self.sink(Notice(message=message))
            else:
                log.warning(message)
