"""Turns the bytes of a text file into text, and text back into bytes of the same encoding."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from .errors import NightdeskError

BOM = "\ufeff"
SNIFFED_BYTES = 8_000
_SAMPLED_LINES = 200
# Commonest first. A few words fit several about equally well, so each step down has a handicap.
_LEGACY = ["cp1252", "gb2312", "euc_kr", "cp932", "cp950", "gbk", "euc_jp", "cp1251", "cp1250"]
_HANDICAP = 0.004
# Without some plain letters, the accents of a few French words count as a sign of the wrong encoding.
_FILLER = b"\nsome plain words follow here"
# As Python, Ruby, Emacs and XML declare it.
_DECLARED = re.compile(rb"""(?:.*\n)??[ \t]*(?:[#;]|/[/*]|<\?xml).*?coding[:=][ \t]*["']?([\w.-]+)""")
# No language in Latin letters has a word of accented ones alone, but Cyrillic read as such does.
_ONLY_ACCENTS = re.compile(r"\b[À-ž]{5,}\b")
_WIDE = ["utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]


class NotTextError(NightdeskError):
    pass


class Encoding(NamedTuple):
    name: str = "utf-8"
    bom: str = ""

    def encode(self, text: str) -> bytes:
        """Gives the bytes to write. Raises `UnicodeEncodeError` for a character that the encoding lacks."""
        return (self.bom + text).encode(self.name, "surrogateescape")


class Decoded(NamedTuple):
    text: str
    """Has its own line endings and no BOM. A byte that fits no encoding is a lone surrogate."""
    encoding: Encoding


def decode(data: bytes, name: str = "The file") -> Decoded:
    """Reads text in any common encoding, such that `encoding.encode(text)` gives `data` back exactly."""
    if b"\0" in data[:SNIFFED_BYTES] or data.startswith((b"\xff\xfe", b"\xfe\xff")):
        found = _guess(data, data[:SNIFFED_BYTES], _WIDE)
        if not found or "\0" in found.text or not (found.encoding.bom or "\n" in found.text):
            raise NotTextError(f"{name} is binary, not text.")
        return found
    with suppress(UnicodeDecodeError):
        return _without_bom(data.decode(), "utf-8")
    if declared := _DECLARED.match(data[:500]):
        with suppress(LookupError, UnicodeError):
            if (text := data.decode(codec := declared[1].decode())).encode(codec) == data:
                return _without_bom(text, codec)
    # In source code, the ASCII lines would drown the few that tell encodings apart.
    lines = (line for line in data.splitlines() if not line.isascii())
    sample = b"\n".join(islice(lines, _SAMPLED_LINES))
    found = None if _is_damaged_utf8(sample) else _guess(data, sample + _FILLER, _LEGACY)
    return found or _without_bom(data.decode(errors="surrogateescape"), "utf-8")


def readings(data: bytes) -> Iterator[str]:
    """Gives the texts that an editor may show for `data`, since it may guess another encoding."""
    yield (text := data.decode(errors="replace"))
    if "\ufffd" in text or "\0" in text:
        for codec in ("latin-1", *_LEGACY, "gb18030", "shift_jis", "cp949", *_WIDE):
            yield data.decode(codec, "replace")


def _guess(data: bytes, sample: bytes, codecs: list[str]) -> Decoded | None:
    from charset_normalizer import from_bytes

    allowed = [*codecs, "utf_16", "utf_32"] if codecs is _WIDE else codecs
    matches = from_bytes(sample, cp_isolation=allowed, threshold=0.5)
    ranked = sorted(
        (
            match.chaos + order * _HANDICAP + _is_misread(str(match), codec),
            codec.replace("gb2312", "gbk"),
        )
        for match in matches
        for order, codec in enumerate(codecs)
        if codec.startswith(tuple(match.could_be_from_charset))
    )
    for _, codec in ranked:
        with suppress(UnicodeError):
            if (text := data.decode(codec)).encode(codec) == data and not text.startswith("\ufffe"):
                return _without_bom(text, codec)
    return None


def _is_misread(text: str, codec: str) -> bool:
    # EUC-KR has obsolete letters where EUC-JP has its kana.
    has_stray_kana = codec in ("gb2312", "gbk", "euc_kr") and re.search("[ぁ-ん]{2}|[\u3165-\u318e]", text)
    return bool(has_stray_kana or _ONLY_ACCENTS.search(text))


def _is_damaged_utf8(sample: bytes) -> bool:
    text = sample[:SNIFFED_BYTES].decode(errors="surrogateescape")
    return len(re.findall("[^\0-\x7f]", text)) >= 2 * len(re.findall("[\udc80-\udcff]", text))


def _without_bom(text: str, codec: str) -> Decoded:
    return Decoded(text.removeprefix(BOM), Encoding(codec, BOM if text.startswith(BOM) else ""))
