"""The words that each commit rests on. They stay private, since a store may be shared."""

from dataclasses import replace
from pathlib import Path

import msgspec

from ...core.files import write_atomically
from ...core.text import encodable
from ...guard.secrets import mask
from .draft import Draft
from .history import Provenance

WITHHELD = "[quote]"
_TELLING_BYTES = 30


class _Quote(msgspec.Struct):
    session: str
    text: str
    version: int = 1


class Quotes:
    def __init__(self, private: Path) -> None:
        self.folder = private / "quotes"

    def keep(self, commit: str, provenance: Provenance) -> None:
        if provenance.quote:
            self.folder.mkdir(mode=0o700, exist_ok=True)
            quote = _Quote(provenance.session, encodable(mask(provenance.quote)))
            write_atomically(self.folder / f"{commit}.json", msgspec.json.encode(quote))

    def of(self, commit: str) -> str:
        return quote.text if (quote := _read(self.folder / f"{commit}.json")) else ""

    def forget(self, session: str) -> None:
        for file in self.folder.glob("*.json"):
            if (quote := _read(file)) and quote.session == session:
                file.unlink(missing_ok=True)


def withhold_quote(draft: Draft) -> None:
    """Take the private quote out of the shared reason, unless the change itself says the same."""
    source = draft.provenance
    quote = source.quote.strip()
    if len(encodable(quote).encode()) >= _TELLING_BYTES and not any(
        after and quote in after.text for _, after in draft.changes.values()
    ):
        draft.provenance = replace(source, reason=source.reason.replace(quote, WITHHELD))


def _read(file: Path) -> _Quote | None:
    try:
        quote = msgspec.json.decode(file.read_bytes(), type=_Quote)
    except (OSError, msgspec.DecodeError):
        return None
    return quote if quote.version == 1 else None
