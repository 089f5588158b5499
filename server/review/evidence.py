"""A lesson must quote what the user typed, or a command that did work and succeeded."""

import re
from collections.abc import Sequence
from contextlib import suppress
from difflib import SequenceMatcher

import msgspec

from ..core.errors import NightdeskError
from ..core.messages import Message, ToolCall
from ..core.shell_syntax import parse
from ..core.text import one_line
from ..workspace.commands.work import effect

_LONGEST = 400
_SHORTEST = 6
_RECENT_CANDIDATES = 200
_WIDE = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_EMPTY_WORDS = re.compile(
    r"\b(ok(ay)?|yes|yeah|yep|no|nope|sure|please|thanks?|you|go|ahead|on|do|it|that|this|s|is|are|was|the|a|an"
    r"|and|or|to|of|in|for|i|we|me|so|now|just|fine|good|great|nice|perfect|right|correct|sounds|looks|lgtm|done"
    r"|continue|proceed|try|again|very|much|all|well|works|can|could|hi|hello)\b"
    r"|好的|好吧|是的|可以|谢谢|继续|没问题|没错|明白|知道了|[好对嗯请吧了的]"
)
_PLAIN_PRINT = re.compile(r"(echo|printf)\b(?!.*(`|[$<]\()).*")
_TYPOGRAPHY = str.maketrans("‘’“”", "''\"\"")


def find_evidence(quote: str, messages: Sequence[Message], *, typed_only: bool = False) -> Message:
    """The latest message that bears the quote out. Spacing and the style of quotation marks do not matter."""
    wanted = "what the user typed" + (
        "" if typed_only else ", or a shell command that did work and succeeded"
    )
    quote = _normal(quote)
    if len(quote) > _LONGEST:
        raise NightdeskError(
            f"The evidence is too long. Quote the telling part, in {_LONGEST} characters at most."
        )
    readings = [quote, quote[1:-1].strip()] if re.fullmatch(r"([`'\"]).*\1", quote) else [quote]
    for message in reversed(messages):
        if any(_bears_out(message, reading, typed_only) for reading in readings):
            return message
    if not typed_only and (result := _whole_line(readings[-1], messages)):
        return result
    problem = _why_not(readings[-1], messages, typed_only)
    raise NightdeskError(f"{problem} Quote {wanted}, exactly.{_nearest(quote, messages, typed_only)}")


def _bears_out(message: Message, quote: str, typed_only: bool) -> bool:
    proof = message.proof if message.outcome == "rejected" or not typed_only else ()
    if message.role != "user" and message.outcome != "rejected":
        return any(_proves(part, quote) for part in proof)
    # Here a proof is words or code, never a command: a reason for a rejection may well begin with "find".
    if _is_distinctive(quote):
        typed = message.text if message.role == "user" else ""
        return any(_find(quote, _normal(text)) >= 0 for text in (typed, *proof))
    return bool(_telling(quote)) and quote in map(_normal, proof)


def _whole_line(quote: str, messages: Sequence[Message]) -> Message | None:
    """No proof spans an `echo` or a comment, but a quote may, if all else in it is proven."""
    script = parse(quote)
    pieces = [
        quote[command.start : command.end]
        for command in (script.commands if script else ())
        if not _PLAIN_PRINT.fullmatch(quote, command.start, command.end)
    ]
    quoting: set[str] = set()
    found = None
    for message in messages:
        if message.calls:
            quoting = {call.id for call in message.calls if _is_in_command(quote, call)}
        elif (
            message.call_id in quoting
            and all(any(_find(piece, _normal(part)) >= 0 for part in message.proof) for piece in pieces)
            and any(_proves(part, piece) for part in message.proof for piece in pieces)
        ):
            found = message
    return found


def _is_in_command(quote: str, call: ToolCall) -> bool:
    with suppress(msgspec.DecodeError, RecursionError):
        if call.name == "shell":
            return quote in _normal(str(msgspec.json.decode(call.arguments, type=dict).get("command")))
    return False


def _normal(text: str) -> str:
    return " ".join(text.translate(_TYPOGRAPHY).replace("\\\n", " ").split())


def _telling(quote: str) -> str:
    return "".join(re.findall(r"\w+", _EMPTY_WORDS.sub(" ", quote.lower())))


def _is_distinctive(quote: str) -> bool:
    letters = _telling(quote)
    if wide := len(_WIDE.findall(letters)):
        return len(letters) + wide >= _SHORTEST
    return len(letters) >= 2 * _SHORTEST or (" " in quote and len(letters) >= 4 and len(quote) >= _SHORTEST)


def _find(quote: str, text: str) -> int:
    """Where the quote stands as whole words: `make test` is not in `cmake tests`."""
    if not quote or quote not in text:
        return -1
    edge = r"(?:(?<![A-Za-z0-9])|(?![A-Za-z0-9]))"
    found = re.search(edge + re.escape(quote) + edge, text)
    return found.start() if found else -1


def _proves(part: str, quote: str) -> bool:
    """The quote must rest on the work in a proven stretch, and not on a `cd` or `grep` beside it."""
    if (start := _find(quote, _normal(part))) < 0:
        return False
    if not (script := parse(part)):
        return _is_distinctive(quote)
    for command in script.commands:
        if effect(command) == "work":
            text = _normal(part[command.start : command.end])
            offset = len(_normal(part[: command.end])) - len(text)
            shared = text[max(0, start - offset) : max(0, start + len(quote) - offset)]
            if (
                shared == text
                or _is_distinctive(shared)
                or (_is_distinctive(quote) and _find(quote, text) >= 0)
            ):
                return True
    return False


def _why_not(quote: str, messages: Sequence[Message], typed_only: bool) -> str:
    if not _is_distinctive(quote):
        return "The evidence is too short or too common to show anything."
    if typed_only and any(_proves(part, quote) for message in messages for part in message.proof):
        return "The evidence is a command, and only the user's own words count here."
    if any(_is_in_command(quote, call) for message in messages for call in message.calls):
        return (
            "The evidence is in a command, but not in a part that did work and succeeded: it failed, did not "
            "run, or only looked at or printed something."
        )
    for message in reversed(messages):
        if quote in _normal(message.appended):
            return "The evidence is in text that was attached to a message; the user did not type it."
        if message.role != "user" and quote in _normal(message.text):
            where = "a tool's output" if message.role == "tool" else "the assistant's own words"
            return f"The evidence is only in {where}, which does not count."
    return "The evidence was not found in this session."


def _nearest(quote: str, messages: Sequence[Message], typed_only: bool) -> str:
    candidates: list[str] = []
    for message in messages:
        if message.role == "user":
            candidates += filter(_is_distinctive, re.split(r"(?<=[.!?])\s+|[\n。！？]", message.text[:4_000]))
        if not typed_only:
            candidates += filter(None, message.proof)
    recent = dict.fromkeys(one_line(text, 160) for text in reversed(candidates[-_RECENT_CANDIDATES:]))
    words = quote.lower().split()
    best = sorted(recent, key=lambda text: -SequenceMatcher(None, words, text.lower().split()).ratio())[:3]
    if not best:
        return " This session has nothing of the kind, so save nothing."
    return " If none supports the lesson, save nothing. Nearest:" + "".join(f"\n- {text}" for text in best)
