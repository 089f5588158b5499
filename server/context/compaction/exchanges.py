"""An exchange is a message together with the results of its calls. It is kept or dropped whole."""

from collections.abc import Sequence

from ...core.messages import Message

Exchange = list[Message]


def exchanges(messages: Sequence[Message]) -> list[Exchange]:
    found: list[Exchange] = []
    for message in messages:
        if message.role == "tool" and found:
            found[-1].append(message)
        else:
            found.append([message])
    return found


def flatten(parts: Sequence[Exchange]) -> list[Message]:
    return [message for exchange in parts for message in exchange]


def pairing_fault(parts: Sequence[Exchange]) -> str:
    """What is wrong with the calls and their results, or nothing."""
    for first, *results in parts:
        waiting = [call.id for call in first.calls]
        for result in [first] if first.role == "tool" else results:
            if result.call_id not in waiting:
                return f"the result {result.call_id!r} follows no call"
            waiting.remove(result.call_id)
        if waiting:
            return f"the call {waiting[0]!r} has no result"
    return ""
