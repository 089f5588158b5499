"""The first pass: scores every file that shares something with the request, from the postings alone."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from heapq import nlargest
from math import log
from typing import NamedTuple

from .keys import Field, key
from .query import CodeQuery
from .reader import Reader
from .similar import PastRequest, similar_changes

Scores = dict[int, float]
KeyWeights = dict[int, float]

_TERMS = 40
_PIECE_KEYS = 20
"""Of each kind, the weightiest are looked up in the pieces too."""
_POSTINGS = 8_000
"""For one signal. Past it the commonest keys, which say least, are left out."""
# Enough to keep the right file among the candidates. The fitted weights do the ranking.
_BLEND = {
    "title": 1.0, "text": 1.2, "title_name_terms": 0.7, "name_terms": 0.4, "title_path": 0.7, "path": 0.3,
    "title_names": 0.5, "names": 0.5, "files": 0.8, "modules": 0.4, "title_modules": 0.4, "phrases": 0.3,
    "related": 0.6, "similar": 0.5, "closest": 0.2,
}  # fmt: skip


class Matches(NamedTuple):
    signals: dict[str, Scores]
    """For each kind of match, the score of each file."""
    weights: dict[str, KeyWeights]
    """For the kinds that pieces have too, the keys to look up."""
    blend: Scores
    rarity: dict[str, float]
    """Of each of the request's terms that some file holds."""
    named_lines: dict[int, list[int]]


def match(reader: Reader, query: CodeQuery, past: Sequence[PastRequest]) -> Matches:
    files = reader.catalogue.files
    text_keys = {term: key(Field.TEXT, term) for term in query.weights}
    sizes = reader.file_postings.sizes(text_keys.values())
    rarity = {term: _rarity(len(files), sizes[k]) for term, k in text_keys.items() if k in sizes}
    emphasis = {term: query.weights[term] * (1 if term in query.prose else 0.6) for term in rarity}
    chosen = nlargest(_TERMS, rarity, key=lambda term: rarity[term] * emphasis[term])
    title = dict.fromkeys(query.title, 1.0)
    rest = {term: emphasis[term] for term in chosen if term not in title}
    whole = rest | {term: 1 + emphasis.get(term, 0) for term in title}
    asked = {
        "title": _keyed(Field.TEXT, title),
        "text": _keyed(Field.TEXT, rest),
        "title_name_terms": _keyed(Field.NAME_TERM, title),
        "name_terms": _keyed(Field.NAME_TERM, rest),
        "title_path": _keyed(Field.PATH_TERM, title),
        "path": _keyed(Field.PATH_TERM, whole),
        "title_names": _keyed(Field.NAME, {name: query.names.get(name, 0) for name in query.title_names}),
        "names": _keyed(Field.NAME, query.names),
        "title_modules": _keyed(Field.MODULE, {name.lower(): 1 for name in query.title_names}),
        "phrases": dict.fromkeys(query.phrases, 1.0),
    }
    signals, weights = {}, {"lines": dict.fromkeys(sorted(query.lines)[: 2 * _PIECE_KEYS], 1.0)}
    for kind, keys in asked.items():
        is_text = kind in ("title", "text")
        is_exact = kind in ("title_names", "names", "title_modules", "phrases")
        signals[kind], weights[kind] = _score(reader, keys, by_length=is_text, is_exact=is_exact)
    for number, score in signals["title"].items():
        signals["text"][number] += 1.5 * score
    named_lines = _score_paths(reader, query, signals)
    signals["related"], signals["similar"], signals["closest"] = similar_changes(reader, query, past)
    blend: Scores = defaultdict(float)
    for kind, share in _BLEND.items():
        scale = share / (max(signals[kind].values(), default=0) or 1)
        for number, score in signals[kind].items():
            blend[number] += score * scale
    return Matches(signals, weights, blend, rarity, named_lines)


def _keyed(field: Field, weights: Mapping[str, float]) -> KeyWeights:
    return {key(field, text): weight for text, weight in weights.items()}


def _rarity(files: int, holders: int) -> float:
    """BM25's, but a handful of files counts as more, so that a term in all of them still has some weight."""
    return log(1 + (max(files, 50) - holders + 0.5) / (holders + 0.5))


def _score(
    reader: Reader, asked: KeyWeights, *, by_length: bool, is_exact: bool
) -> tuple[Scores, KeyWeights]:
    """BM25, except that an exact match is shared out among the files that have it."""
    files, saturation = len(reader.catalogue.files), reader.catalogue.saturation
    sizes = reader.file_postings.sizes(asked)
    weights = {k: asked[k] * (size**-0.7 if is_exact else _rarity(files, size)) for k, size in sizes.items()}
    room = _POSTINGS + files // 2
    rare = [k for k in sorted(sizes, key=sizes.__getitem__) if (room := room - sizes[k]) > 0]
    scores: Scores = defaultdict(float)
    for found, postings in reader.file_postings.read(rare).items():
        weight = weights[found]
        if by_length:
            for posting in postings:
                number, count = posting >> 8, posting & 255
                scores[number] += weight * count / (count + saturation[number])
        else:
            for posting in postings:
                scores[posting >> 8] += weight
    return scores, {k: weights[k] for k in nlargest(_PIECE_KEYS, weights, key=weights.__getitem__)}


def _score_paths(reader: Reader, query: CodeQuery, signals: dict[str, Scores]) -> dict[int, list[int]]:
    """Adds the signals for the files and modules that are named, and gives the lines that are."""
    for kind in ("files", "modules", "last_frame"):
        signals[kind] = defaultdict(float)
    lines = defaultdict(list)
    found = reader.file_postings.read({ending for mention in query.paths for ending in mention.endings})
    for mention in query.paths:
        postings = next((found[ending] for ending in mention.endings if ending in found), ())
        scores = signals["files" if mention.is_file else "modules"]
        if postings and mention.line:
            for number in signals["last_frame"]:
                signals["last_frame"][number] *= 0.6
        for number in (posting >> 8 for posting in postings[:20]):
            scores[number] = max(scores[number], 1 / len(postings))
            if mention.line:
                signals["last_frame"][number] = 1 / len(postings)
                lines[number].append(mention.line)
    return lines
