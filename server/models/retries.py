"""How long to wait for a silent server, and how long between attempts."""

import random
from collections import Counter

from .draft import PartialReply
from .failures import AttemptError, Kind

FIRST_WAIT = 0.5
MAX_TOTAL_WAIT = 60.0
MAX_RETRIES = 5
SILENCE_BEFORE_OUTPUT = 90.0
SILENCE_IN_OUTPUT = 45.0
"""Claude's pings come 30 seconds apart."""
LONGEST_SILENCE = 600.0
"""Hidden reasoning can take minutes. So can a local model, to read a prompt or to write a whole call."""
SILENCE_AFTER_END = 2.0


class Retries:
    """The failed attempts at one request."""

    def __init__(self, *, slow: bool) -> None:
        """`slow` is for a model that runs on the user's own hardware."""
        self._slow = slow
        self._patience = 0.0
        self.count = 0
        self._failures: Counter[Kind] = Counter()
        self._waited = 0.0

    def patience(self, draft: PartialReply) -> float:
        """The seconds of silence to allow now. Each stall makes it longer, so a slow server gets through."""
        if draft.finish:
            return SILENCE_AFTER_END
        first = SILENCE_IN_OUTPUT if draft.started else SILENCE_BEFORE_OUTPUT
        if self._slow or draft.reasoning_unseen:
            first = LONGEST_SILENCE
        self._patience = min(first * 4.0 ** self._failures[Kind.STALLED], LONGEST_SILENCE)
        return self._patience

    def wait_after(self, error: AttemptError) -> float | None:
        """The seconds until the next attempt, or None if there should be none."""
        if error.kind is Kind.STALLED and self._patience >= LONGEST_SILENCE:
            return None
        self._failures[error.kind] += 1
        wait = error.retry_after or FIRST_WAIT * 2 ** (self._failures.total() - 1) * random.uniform(0.75, 1)
        self._waited += wait
        spent = self._failures[error.kind] > error.kind.retries or self._failures.total() > MAX_RETRIES
        return None if spent or self._waited > MAX_TOTAL_WAIT else round(wait, 3)
