"""The tests' scripted server without its checks, so that it takes little CPU from what is being timed."""

import json
from itertools import pairwise

from tools.scripted.model import Say, ScriptedModel
from tools.scripted.replies import stream_events

_TITLE = {"role": "assistant", "content": "A task"}
_UNSTREAMED = json.dumps({"choices": [{"index": 0, "message": _TITLE, "finish_reason": "stop"}]}).encode()
_SUMMARY = "## Active Task\nRead.\n## Resolved\nSome.\n## Pending Questions\nNone.\n## Remaining Work\nMore."


class LeanModel(ScriptedModel):
    """`requests` holds those that offer tools, and only the latest keeps its body."""

    def __init__(self):
        super().__init__()
        self.play([])

    def play(self, replies):
        self.replies, self.requests = iter(replies), []

    def gaps_ms(self):
        """For each step, from the model's last byte to the next request."""
        return [(later.received - earlier.answered) * 1000 for earlier, later in pairwise(self.requests)]

    def _answer(self, seen):
        if not seen.body.get("stream"):
            return Say(stream=_UNSTREAMED, headers={"content-type": "application/json"}), [], []
        seen.tokens, say = len(seen.raw) // 4, Say(_SUMMARY)
        if seen.body.get("tools"):
            if self.requests:
                self.requests[-1].raw = b""
            self.requests.append(seen)
            say = next(self.replies, Say("Done."))
        events = stream_events(say, seen, "")
        seen.forget_parsed()  # now, or freeing it would fall inside the next step
        return say, *events
