"""Refuses new text for a file that cannot be what the model meant."""

import json
import re
from collections import Counter

from ...core.errors import NightdeskError
from ...core.text import encodable, one_line
from ...guard.secrets.masker import leftover_mask
from .documents import Document

_CUT_MARKER = re.compile(
    r"\[… [^\]\n]*(?:left out|cut)[^\]\n]*\]|\[Lines \d+-\d+ of \d+\. Continue with offset=\d+\.\]|^\[…\]$",
    re.MULTILINE,
)
_GREEK_OR_CYRILLIC = re.compile("[\\u0370-\\u04ff]{2,}")
_COMMENT = r"(?:#+|//+|/\*+|\{/\*|--|<!--|;+|%+|\(|\[|\"{3}|\.\.\.|…)"
_DOTS = r"(?:\.\.\.|…)"
_CODE = (
    r"(?:code|file|functions?|methods?|class(?:es)?|implementation|imports|tests|content|logic|lines"
    r"|component|module|body|config\w*|rest|everything else|document|sections?)"
)
_SAME = r"(?:unchanged|(?:the )?same(?: as before)?|as before|omitted(?: for brevity)?)"
_OTHER = r"(?:existing|previous|original|remaining|other|unchanged)"
_PLACEHOLDER = re.compile(
    rf"{_COMMENT}\W*(?:"
    rf"(?:\w+ ){{0,4}}{_CODE}\W+(?:\w+ ){{0,2}}{_SAME}"
    rf"|(?:the )?rest of (?:the |your )?(?:\w+ )?{_CODE}(?: (?:goes )?here)?"
    rf"|(?:keep )?{_OTHER} (?:\w+ )?{_CODE}(?: here| ?{_DOTS})"
    rf"|(?:(?<=\.\.\. )|(?<=… ))(?:\(?{_SAME}|{_OTHER} (?:\w+ )?{_CODE})"
    rf"|(?:the rest|everything (?:else|below|above))(?: \w+){{0,2}} (?:{_SAME}|as is)"
    rf"|no changes (?:below|above|after)(?: \w+){{0,2}}"
    rf"|(?:(?<=\.\.\.)|(?<=…)) ?(?:snip|truncated|same as above|(?:\w+,? ){{1,6}}{_SAME}|\({_OTHER} {_CODE})"
    r")\W*",
    re.IGNORECASE,
)


def check_new_text(document: Document, after: str) -> None:
    """Raises `NightdeskError` if `after` must not be written in place of the document's text."""
    before, name = document.text or "", document.name
    if mask := leftover_mask(after, before):
        raise NightdeskError(f"Not changed: {mask} hides a value that {name} does not hold. Leave it out.")
    if marker := _added(_CUT_MARKER, before, after):
        raise NightdeskError(f"Not changed: {marker} marks text that you were not shown. Read that text.")
    if placeholder := _placeholder(before, after):
        raise NightdeskError(
            f"Not changed: {one_line(placeholder)!r} would be written in place of code. "
            "Give the code in full, or use edit_file on just the lines that change."
        )
    if name.endswith(".ipynb") and not _is_notebook(after) and (not before or _is_notebook(before)):
        raise NightdeskError(f"Not changed: {name} would no longer be valid JSON with a list of whole cells.")
    if encodable(before) != before and (new := {c for c in set(after) - set(before) if not c.isascii()}):
        raise NightdeskError(
            f"Not changed: the encoding of {name} is unclear, so {min(new)!r} cannot be added. Use an escape."
        )
    document.encode(after)
    # East Asian encodings have these letters too, so a Greek or Russian file that is misread would take them.
    is_guessed = not document.codec.startswith("utf") and not _GREEK_OR_CYRILLIC.search(before)
    if is_guessed and (word := _GREEK_OR_CYRILLIC.search(after)):
        raise NightdeskError(
            f"Not changed: the encoding of {name} is unclear, so {word[0]!r} cannot be added."
        )


def _added(pattern: re.Pattern[str], before: str, after: str) -> str:
    if "[…" not in after and "[Lines " not in after:
        return ""
    return str(next(iter(Counter(pattern.findall(after)) - Counter(pattern.findall(before))), ""))


def _placeholder(before: str, after: str) -> str:
    """A new comment that stands for code, where lines are lost."""
    old, new = ({line.strip() for line in text.split("\n")} - {""} for text in (before, after))
    found = [line for line in new - old if len(line) < 200 and _PLACEHOLDER.fullmatch(line)]
    return min(found) if found and old - new else ""


def _is_notebook(text: str) -> bool:
    try:
        cells = json.loads(text)["cells"]
        return isinstance(cells, list) and all(
            isinstance(cell["cell_type"], str) and isinstance("".join(cell["source"]), str) for cell in cells
        )
    except (ValueError, RecursionError, KeyError, TypeError):
        return False
