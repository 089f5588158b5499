"""The error messages that a skill quotes, so that it can be named when one comes up."""

import re

from .anchors.mentions import lines_of

_QUOTED = re.compile(r'`([^`]{8,300})`|"([^"`]{8,300})"|“([^”`]{8,300})”')
_TROUBLE = re.compile(
    r"error|exception|fail|fatal|panic|cannot|can't|could not|couldn't|unable|not found|no such|no module"
    r"|denied|refused|invalid|missing|unknown|undefined|unexpected|unrecogni|timed out|already in use|locked"
    r"|out of date|does not|must be|not allowed|not permitted|(?-i:^E[A-Z]{5,}$)",
    re.I,
)
_INTRODUCED = re.compile(
    r"\b(error|fails?|failed|see|says?|prints?|raises?|reports?|complains?)\b[^`\"“.]{0,20}$", re.I
)
_CODE = re.compile(r"E[A-Z]{5,}|[A-Z]+(_[A-Z]+)+|([A-Z][a-z]+){3,}|\w+\d{3,}")
_GENERIC = re.compile(r"[A-Za-z]+(Error|Exception)")
_PRINTED = re.compile(
    r"[#>\s]*(?:E +)?"
    r"((?:[\w.]*(?:Error|Exception)|error|ERROR|fatal|FATAL|panic)\b[\w\[\] ]{0,12}: \w.*)"
)
_GAP = re.compile(r"\.\.\.|…|<[\w -]+>")
_SHORTEST = 12
_MOST = 30


def quoted_errors(text: str) -> list[str]:
    """List the errors that a text quotes, as `comparable` gives them. Of one with a gap, the longest part."""
    found = []
    for _, line, is_code in lines_of(text):
        line = line[:2_000]
        # In a code block, only what reads as a program's output: `except OSError:` shows in any traceback.
        matches = filter(None, [_PRINTED.match(line)]) if is_code else _QUOTED.finditer(line)
        quotes = [(match[match.lastindex or 0], match.start()) for match in matches]
        for quote, start in quotes:
            if _TROUBLE.search(quote) or _INTRODUCED.search(line[:start]):
                part = max(map(str.strip, _GAP.split(quote)), key=len)
                # A lone `ValueError` would match half of all failures.
                if (" " in part and len(part) >= _SHORTEST) or (
                    _CODE.fullmatch(part) and not _GENERIC.fullmatch(part)
                ):
                    found.append(comparable(part))
    return found[:_MOST]


def comparable(text: str) -> str:
    return " ".join(text.lower().split())
