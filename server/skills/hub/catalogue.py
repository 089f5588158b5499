"""Searching the configured repositories. Each one's list of skills is kept until its revision moves."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import sha256
from math import log
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from ...core.errors import NightdeskError
from ...core.files import write_in_home
from ...core.text import encodable
from ...core.words import query_terms, terms
from ..exchange.transport import Transport
from . import packages
from .source import Source, opened

_NAME_WEIGHT = 3


class CatalogueEntry(msgspec.Struct):
    name: str
    path: str
    description: str


class _Catalogue(msgspec.Struct):
    tips: dict[str, str]
    listings: list[CatalogueEntry]


def listings(home: Path, source: Source, warn: Callable[[str], None]) -> list[CatalogueEntry]:
    if source.folder:
        return _read(source)
    key = sha256(repr((source.label, *source[1:])).encode()).hexdigest()[:16]
    file, kept = home / "hub" / "v1" / f"{key}.json", None
    with suppress(OSError, msgspec.DecodeError):
        kept = msgspec.json.decode(file.read_bytes(), type=_Catalogue)
    try:
        with TemporaryDirectory(prefix="nightdesk-quarantine-") as scratch:
            refs = ("refs/heads/*", "refs/tags/*") if source.page else ("HEAD",)
            tips = Transport.at(Path(scratch)).tips(source.address, *refs)
        if not kept or kept.tips != tips:
            kept = _Catalogue(tips, _read(source))
            write_in_home(home, file, msgspec.json.encode(kept))
    except NightdeskError as error:
        if not kept:
            raise
        warn(f"{error} Its skills are listed as they were last seen.")
    return kept.listings


def ranked(found: Sequence[CatalogueEntry], query: str) -> list[int]:
    """The indexes of those that match, best first: rare words count more, and so does the name."""
    if not query.strip():
        return list(range(len(found)))
    wanted = set(query_terms(query))
    hits = [
        dict.fromkeys(wanted.intersection(terms(listing.description)), 1)
        | dict.fromkeys(wanted.intersection(terms(listing.name)), _NAME_WEIGHT)
        for listing in found
    ]
    spread = Counter(term for hit in hits for term in hit)
    scores = [
        sum(weight * log(1 + len(found) / spread[term]) for term, weight in hit.items()) for hit in hits
    ]
    return sorted((n for n, score in enumerate(scores) if score), key=lambda n: -scores[n])


def _read(source: Source) -> list[CatalogueEntry]:
    with opened(source) as fetched:
        return [
            CatalogueEntry(offer.name, encodable(offer.path or "."), document.description)
            for offer in packages.offers(fetched, [])
            if (document := offer.document())
        ]
