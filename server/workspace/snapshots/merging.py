"""Takes changes out of a file that may have been changed again since."""

from collections.abc import Iterable

from ...core.decoding import decode
from ...core.diffs import merge
from ...core.errors import NightdeskError
from .entries import Step


def chains(steps: Iterable[Step]) -> dict[str, list[Step]]:
    """The changes of each path, in order. Those that nobody else came between are joined into one."""
    found: dict[str, list[Step]] = {}
    for step in steps:
        chain = found.setdefault(step.path, [])
        if chain and (chain[-1].after, chain[-1].disk) == (step.before, step.disk):
            step = step._replace(before=chain.pop().before)
        if step.before != step.after:
            chain.append(step)
    return {path: chain for path, chain in found.items() if chain}


def without_change(now: bytes, before: bytes, after: bytes) -> bytes | None:
    """`now` without the change from `before` to `after`; None if the same lines were changed again."""
    if now in (before, after):
        return before
    if any(b"\0" in data for data in (now, before, after)):
        return None
    # Latin-1 maps each byte to itself, so this is a merge of bytes in any encoding.
    text, old, new = (data.decode("latin-1") for data in (now, before, after))
    merged = merge(new, text, old)
    if merged is None:
        # An editor may have changed the line endings, or added a final newline, on saving.
        ending = "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"
        final = ending if text.endswith("\n") and not new.endswith("\n") else ""
        old, new = (side.replace("\r\n", "\n").replace("\n", ending) + final for side in (old, new))
        merged = merge(new, text, old)
    return None if merged is None else merged.encode("latin-1")


def as_saved(text: str, disk: bytes) -> bytes:
    """A buffer's text in the encoding of its file, or in UTF-8 if that cannot hold it."""
    try:
        return decode(disk).encoding.encode(text)
    except (NightdeskError, UnicodeError):
        return text.encode(errors="replace")


def alike(one: bytes, other: bytes) -> bool:
    """The same, but for what an editor changes on saving."""
    return one.replace(b"\r\n", b"\n").rstrip() == other.replace(b"\r\n", b"\n").rstrip()
