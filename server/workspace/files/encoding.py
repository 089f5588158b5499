"""The model reads and writes plain text. A file keeps its own line endings and undecodable bytes."""

import re
from collections import Counter

from ...core.diffs import changes
from ...core.lines import split_lines
from ...core.text import encodable, newline_of

_UNDECODED = re.compile("[\ufffd\ud800-\udfff]")


def plain(text: str) -> str:
    return encodable(text.replace("\r\n", "\n"))


def is_plain(text: str) -> bool:
    return "\r\n" not in text and (text.isascii() or not _UNDECODED.search(text))


def respell(original: str, wanted: str, ending: str) -> str:
    """`wanted`, which is plain, as `original` would spell it. `ending` serves if that has no line break."""
    if is_plain(original) and ending == "\n":
        return wanted
    old, new = split_lines(original), split_lines(wanted)
    pieces: list[str] = []
    position = 0
    for change in changes(split_lines(plain(original)), new):
        pieces += old[position : change.start]
        replaced = old[change.start : change.end]
        neighbours = old[max(0, change.start - 1) : change.start + 1]
        endings = [newline_of(line) for line in replaced or neighbours if line.endswith("\n")] or [ending]
        lines = [
            line.replace("\n", endings[min(number, len(endings) - 1)])
            for number, line in enumerate(new[change.new_start : change.new_end])
        ]
        pieces.append(_restore_bytes("".join(replaced), "".join(lines)))
        position = change.end
    return "".join(pieces + old[position:])


def _restore_bytes(original: str, text: str) -> str:
    """Give each U+FFFD the byte that it stood for: by the word around it, else in order if all are left."""
    undecoded = _UNDECODED.findall(original)
    if not undecoded:
        return text
    words = re.findall("[\\w\ufffd\ud800-\udfff]+", original)
    spellings = Counter(map(encodable, set(words)))
    by_word = {encodable(word): word for word in words if spellings[encodable(word)] == 1}
    restored = re.sub("[\\w\ufffd]+", lambda match: by_word.get(match[0], match[0]), text)
    if "\ufffd" in restored and text.count("\ufffd") == len(undecoded):
        return re.sub("\ufffd", lambda _: undecoded.pop(0), text)
    return restored
