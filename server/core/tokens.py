"""Token estimates that need no vocabulary, and err on the high side.

Characters over four is half the truth for numbers, hashes and Chinese, so bytes are weighed by kind.
"""

import string
from collections.abc import Callable, Iterable

import msgspec

from .messages import Message, ToolSpec

Count = Callable[[str], int]

IMAGE_TOKENS = 1_600
FRAME_TOKENS = 8
"""What a chat template puts around a message or a call."""

_KIND_OF = {
    **dict.fromkeys(string.ascii_lowercase.encode(), "a"),
    **dict.fromkeys(string.ascii_uppercase.encode(), "A"),
    **dict.fromkeys(string.digits.encode(), "0"),
    **dict.fromkeys(string.punctuation.encode(), "."),
    ord(" "): " ",
    **dict.fromkeys(range(0x80, 0xC0), "~"),
    **dict.fromkeys(range(0xC0, 0xE0), "é"),
}
_WEIGHT_OF = {"a": 0.25, "A": 0.5, "0": 1.0, ".": 0.7, " ": 0.1, "~": 0.6, "é": 0.5}
_KINDS = "".join(_KIND_OF.get(byte, "\n") for byte in range(256)).encode("latin-1")
_WEIGHTS = [(kind.encode("latin-1"), weight) for kind, weight in _WEIGHT_OF.items()]
# A change of kind starts a token, which is what makes base64 and hexadecimal so dear.
_WEIGHTS += [(b"\n", 1.0), (b"aA", 1.7), (b"0a", 0.8), (b" 0", 0.9)]


def estimate(text: str) -> int:
    kinds = text.encode(errors="replace").translate(_KINDS)
    return int(sum(kinds.count(kind) * weight for kind, weight in _WEIGHTS) + 0.999)


def estimate_message(message: Message, count: Count = estimate) -> int:
    calls = sum(FRAME_TOKENS + count(call.name) + count(call.arguments) for call in message.calls)
    return FRAME_TOKENS + count(message.content) + calls + IMAGE_TOKENS * len(message.images)


def estimate_messages(messages: Iterable[Message]) -> int:
    return sum(map(estimate_message, messages))


def estimate_prompt(system: str, tools: Iterable[ToolSpec]) -> int:
    """What every request of a session starts with."""
    return estimate(system) + sum(estimate(msgspec.json.encode(tool).decode()) for tool in tools)
