"""Masks keys in what goes to the model unasked, and puts them back into the model's edits."""

import hmac
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ...core.files import write_in_home
from ...core.stamps import Stamps, settled_stamp
from .file_values import secret_values
from .formats import long_runs, private_key_lines, vendor_keys
from .values import Secret, compiled, merged

# `secrets.mask` leaves out the tag.
_MASK = re.compile(r"\[masked [\w. -]{1,40}?(?: ([0-9a-f]{8}))?\]")
_PLAIN_WORD = r"[A-Za-z_-]{1,11}|\d{1,7}|.{1,5}"


class Masker:
    """Hides keys in well-known formats, and the values in a workspace's secrets files.

    A mask ends in a keyed hash of its value, so it is always the same and is no help in guessing the value.
    """

    def __init__(self, key_file: Path) -> None:
        self._key_file, self._paths = key_file, list[bytes]()
        self._stamps: Stamps = {}
        self._names: dict[str, str] = {}
        self._long, self._short = list[str](), list[str]()

    def watch(self, paths: Iterable[Path]) -> None:
        """Sets which secrets files there are. A value that has left them stays hidden."""
        self._paths = list(map(os.fsencode, paths))

    def mask(self, text: str) -> str:
        """Replaces each secret with a mask. No mask spans a line break, so lines keep their numbers."""
        pieces, done = [], 0
        for kind, start, end, _ in self._find(text):
            pieces += [text[done:start], f"[masked {kind} {self._tag(text[start:end])}]"]
            done = end
        return "".join([*pieces, text[done:]])

    def unmask(self, text: str, original: str) -> str:
        """Puts back the values that `original` holds. Other masks stay, for `leftover_mask` to find."""
        if not leftover_mask(text, original):
            return text
        found = [original[secret.start : secret.end] for secret in self._find(original)]
        values = {self._tag(value): value for value in (*found, *filter(original.__contains__, self._names))}
        return _MASK.sub(lambda mask: mask[0] if mask[0] in original else values.get(mask[1], mask[0]), text)

    def _find(self, text: str) -> list[Secret]:
        self._refresh()
        long = long_runs(text)
        present = [*filter(long.__contains__, self._long), *filter(text.__contains__, self._short)]
        known = [secret for value in present for secret in _occurrences(value, self._names[value], text)]
        return merged([*vendor_keys(text, long), *private_key_lines(text), *known])

    def _refresh(self) -> None:
        for path in self._paths:
            stamp = settled_stamp(path)
            if stamp != self._stamps.get(path) or (stamp and not any(stamp)):  # All zero: just written.
                self._names = names = secret_values(Path(os.fsdecode(path))) | self._names
                self._long = [value for value in names if long_runs(value) == value]
                self._short = list(names.keys() - self._long)
                self._stamps[path] = stamp

    def _tag(self, value: str) -> str:
        return hmac.digest(self._key, value.encode(errors="replace"), "sha256")[:4].hex()

    @cached_property
    def _key(self) -> bytes:
        with suppress(OSError):
            return self._key_file.read_bytes()
        key = os.urandom(32)
        with suppress(OSError):  # The masks then last only as long as this process.
            write_in_home(self._key_file.parent, self._key_file, key)
        return key


def leftover_mask(text: str, original: str = "") -> str:
    """Gives the first mask in `text` that `original` does not spell out itself, or an empty string."""
    return next((mask[0] for mask in _MASK.finditer(text) if mask[0] not in original), "")


def _occurrences(value: str, name: str, text: str) -> Iterator[Secret]:
    is_word, start = compiled(_PLAIN_WORD).fullmatch(value), text.find(value)
    while start >= 0:
        end = start + len(value)
        if not is_word or _is_used_as_password(name, text[max(0, start - 80) : start], text[end : end + 1]):
            yield Secret(name, start, end)
        start = text.find(value, end)


def _is_used_as_password(name: str, before: str, after: str) -> bool:
    """Whether an ordinary word, such as `shop`, stands here as a password. Elsewhere it is not hidden."""
    before = before.rpartition("\n")[2].lower()
    if after.isalnum() or after == "_":
        return False
    if not before:
        return after in "\r\n"
    lead = rf"""(?:{re.escape(name.lower())}|pass\w*|pwd)["']?(?: ?[:=]| is)? *["']?$| -p ?["']?$"""
    return bool(compiled(lead).search(before)) or (before.endswith(":") and after == "@")
