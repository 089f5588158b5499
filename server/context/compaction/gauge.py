"""How large a transcript is. Providers count differently from any estimate, so their counts correct it."""

from collections.abc import Sequence
from typing import NamedTuple

from ...core.messages import Message
from ...core.tokens import estimate_messages, estimate_prompt
from ...core.transcript import Transcript
from .default import THRESHOLD

_TELLING_TOKENS = 200


class Gauge(NamedTuple):
    """Sizes by estimate, and the provider's tokens for each estimated one."""

    prompt: int
    messages: int
    scale: float

    def tokens(self, messages: int) -> int:
        return round((self.prompt + messages) * self.scale)

    def room(self, window: int) -> int:
        """The tokens that messages may take. A prompt that fills most of the window raises the threshold."""
        whole = window / self.scale
        return int(max(whole * THRESHOLD - self.prompt, (whole - self.prompt) / 2))


def next_request_tokens(transcript: Transcript, window: int) -> int:
    """The provider's last count, and an estimate of what has come since."""
    messages = transcript.messages
    seen, counted = _last_count(messages, len(messages))
    unseen = estimate_messages(messages[seen:])
    if not counted:
        return estimate_prompt(transcript.system, transcript.tools) + unseen
    reply = messages[seen - 1]
    if unseen + len(reply.text) + sum(len(call.arguments) for call in reply.calls) < window / 8:
        return counted + unseen
    # Here an error could overrun the window, so it is worth reading the whole view.
    gauge = calibrate(transcript)
    tokens = counted + round(unseen * max(1, gauge.scale))
    # A reply can count for more when it is sent back than when it was written.
    seen, counted = _last_count(messages, seen - 1)
    cautious = (counted or gauge.prompt) + estimate_messages(messages[seen:])
    return max(tokens, cautious) if cautious > window else tokens


def calibrate(transcript: Transcript) -> Gauge:
    messages, prompt = transcript.messages, estimate_prompt(transcript.system, transcript.tools)
    seen, counted = _last_count(messages, len(messages))
    unseen = estimate_messages(messages[seen:])
    if not counted:
        return Gauge(prompt, unseen, 1.0)
    first = next(index for index, message in enumerate(messages) if message.context_tokens)
    between = estimate_messages(messages[first + 1 : seen])
    known = estimate_messages(messages[: first + 1]) + between
    # The growth between two counts tells about messages alone, which are denser than the prompt's prose.
    growth = counted - messages[first].context_tokens
    scale = growth / between if between >= _TELLING_TOKENS else counted / (prompt + known)
    scale = min(2.0, max(0.75, scale))
    return Gauge(round(min(prompt * 2.5, max(prompt / 3, counted / scale - known))), known + unseen, scale)


def _last_count(messages: Sequence[Message], end: int) -> tuple[int, int]:
    """How many of the first `end` messages the provider has counted, and their tokens."""
    for index in range(end, 0, -1):
        if tokens := messages[index - 1].context_tokens:
            return index, tokens
    return 0, 0
