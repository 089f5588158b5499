"""Finds the evidence that a lesson quotes: the user's words, a command that succeeded, or code."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from ..core.errors import NightdeskError
from ..core.messages import Message, ToolCall
from ..core.shell_syntax import parse
from ..core.text import one_line
from ..workspace.commands.work import effect
from .evidence import Evidence, evidence_in
from .runs import command_of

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


def find_evidence(
    quote: str, messages: Sequence[Message], *, typed_only: bool = False, extra: Sequence[Evidence] = ()
) -> Evidence:
    """The strongest evidence that holds the quote, and of that the latest, in the messages or `extra`.

    Spacing and the style of quotation marks do not matter.
    """
    wanted = "what the user typed" + (
        "" if typed_only else ", or a shell command that did work and succeeded"
    )
    quote = _normal(quote)
    if len(quote) > _LONGEST:
        raise NightdeskError(
            f"The evidence is too long. Quote the telling part, in {_LONGEST} characters at most."
        )
    readings = [quote, quote[1:-1].strip()] if re.fullmatch(r"([`'\"]).*\1", quote) else [quote]
    known = [*evidence_in(messages), *extra]
    admitted = [each for each in known if not typed_only or each.kind in ("typed", "rejection")]
    for evidence in sorted(admitted, key=lambda each: each.kind not in ("code", "imported"))[::-1]:
        if any(_holds(evidence, reading) for reading in readings):
            is_weak = evidence.kind == "code"
            return (is_weak and _whole_line(readings[-1], messages)) or evidence
    if not typed_only and (result := _whole_line(readings[-1], messages)):
        return result
    problem = _why_not(readings[-1], messages, typed_only)
    raise NightdeskError(f"{problem} Quote {wanted}, exactly.{_nearest(quote, admitted)}")


def _holds(evidence: Evidence, quote: str) -> bool:
    if evidence.kind == "command":
        return _proves(evidence.text, quote)
    if _is_distinctive(quote):
        return _find(quote, _normal(evidence.text)) >= 0
    return (
        evidence.kind not in ("typed", "imported")
        and bool(_telling(quote))
        and quote == _normal(evidence.text)
    )


def _whole_line(quote: str, messages: Sequence[Message]) -> Evidence | None:
    """A command line with an `echo` or a comment in it, if all its other parts succeeded."""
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
            and all(any(_find(piece, _normal(part)) >= 0 for part in message.evidence) for piece in pieces)
            and any(_proves(part, piece) for part in message.evidence for piece in pieces)
        ):
            found = Evidence("command", quote, message.id)
    return found


def _is_in_command(quote: str, call: ToolCall) -> bool:
    return quote in _normal(command_of(call))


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
    if typed_only and any(_proves(part, quote) for message in messages for part in message.evidence):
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


def _nearest(quote: str, admitted: Sequence[Evidence]) -> str:
    candidates: list[str] = []
    for kind, text, _ in (each for each in admitted if each.kind != "code"):
        sentences = re.split(r"(?<=[.!?])\s+|[\n。！？]", text[:4_000])
        candidates += filter(_is_distinctive, sentences) if kind in ("typed", "imported") else [text]
    recent = dict.fromkeys(one_line(text, 160) for text in reversed(candidates[-_RECENT_CANDIDATES:]))
    words = quote.lower().split()
    best = sorted(recent, key=lambda text: -SequenceMatcher(None, words, text.lower().split()).ratio())[:3]
    if not best:
        return " This session has nothing of the kind, so save nothing."
    return " If none supports the lesson, save nothing. Nearest:" + "".join(f"\n- {text}" for text in best)
