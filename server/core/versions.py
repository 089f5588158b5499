"""Every stored format carries a version. What a newer Nightdesk wrote is refused, and left untouched."""

import msgspec

from .errors import NightdeskError


class Versioned(msgspec.Struct):
    """All that can be read of a record whose other fields may have changed."""

    version: int


def version_of(record: bytes | str) -> int:
    """Of a JSON object. Raises `msgspec.DecodeError`."""
    return msgspec.json.decode(record, type=Versioned).version


def refuse_newer(found: int, known: int, source: object, wish: str = "open it") -> None:
    if found > known:
        raise NightdeskError(f"{source} was written by a newer Nightdesk. Upgrade to {wish}.")
