"""Anchors as the store keeps them: `state/<skill>.anchors`, sorted JSON lines that stand alone.

So two records merge by the union of their lines.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal

import msgspec

from ...core.versions import refuse_newer
from ..layout import marker, name_of

VERSION = 1
MAX_BYTES = 5_000_000
_NEWER = re.compile(rb'^\{"version": ?(\d{1,9})\}', re.M)
_LEAVES = re.compile(r"^[/\\]|^\w:|(^|[/\\])(\.\.|\.git)([/\\]|$)|[\x00-\x1f]|^$")


class Anchor(msgspec.Struct, frozen=True, omit_defaults=True):
    reference: str
    kind: Literal["", "path", "symbol", "command"] = ""
    """Empty for a mention that named nothing here when it was written."""
    paths: tuple[str, ...] = ()
    """Where it was found, relative to the checkout."""
    sketch: tuple[int, ...] = ()
    """A few hashes of its content, by which it is known under another name."""
    rival: float = 0
    """How like it the likest of its neighbours was. A new name must do better."""
    twins: tuple[int, ...] = ()
    """Hashes of the names of the neighbours that were just like it. They are no rival and no new name."""


class _StoredAnchor(Anchor, frozen=True, omit_defaults=True):
    page: str = ""
    """Given only for a skill that lies deeper in a collection."""


Record = dict[str, dict[str, Anchor]]
"""By page, then by reference."""


def record_path(file: str) -> str:
    return marker(name_of(file), "anchors")


def page_key(file: str) -> str:
    return "/".join(file.split("/")[2:-1])


def decode(data: bytes, path: str) -> Record:
    """Read a record. It is shared, so damaged lines and those that leave the workspace are skipped."""
    for version in _NEWER.findall(data):
        refuse_newer(int(version), VERSION, path, "use it")
    record: Record = {}
    for text in data.splitlines():
        with suppress(msgspec.DecodeError, UnicodeError):
            line = msgspec.json.decode(text, type=_StoredAnchor)
            if bool(line.kind) == bool(line.paths) and not any(map(_LEAVES.search, line.paths)):
                anchors = record.setdefault(line.page, {})
                if line.kind or line.reference not in anchors:
                    anchors[line.reference] = Anchor(*msgspec.structs.astuple(line)[:-1])
    return record


def encode(record: Mapping[str, Mapping[str, Anchor]]) -> bytes:
    lines = sorted(
        msgspec.json.encode(_StoredAnchor(**msgspec.structs.asdict(anchor), page=page))
        for page, anchors in record.items()
        for anchor in anchors.values()
    )
    return b"\n".join([b'{"version":%d}' % VERSION, *lines, b""]) if lines else b""
