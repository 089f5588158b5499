"""Describes files and pieces as the rows of numbers that the fitted weights score.

A change here needs new weights: see benchmarks/locate/train.py.
"""

from bisect import bisect_left
from collections import defaultdict
from heapq import nlargest
from math import log, log1p

from ...core.words import terms
from .candidates import Candidate
from .keys import Field, key
from .matching import Matches, Scores
from .query import CodeQuery
from .reader import Reader
from .similar import companions
from .sources import is_aside, is_doc

Row = list[float]

PIECES = 24
_TEST_TERMS = frozenset(terms("test spec flaky coverage"))
_DOC_TERMS = frozenset(terms("doc docs documentation document readme"))


def request_row(reader: Reader, query: CodeQuery, matches: Matches, found: list[Candidate]) -> Row:
    """How much the request says, and how much of it the best source files and commits have."""
    title = sum(matches.weights["title"].values()) or 1
    known = sum(term in matches.rarity for term in query.title)
    sources = [one for one in found if one.file.is_source] or found

    def best(kind: str) -> float:
        return max((matches.signals[kind].get(one.number, 0) for one in sources), default=0)

    return [
        1, log1p(len(query.weights)), log1p(known), known / max(1, len(query.title)),
        log1p(len(reader.catalogue.files)), 1 in query.names.values(), query.is_personal,
        best("title") / title, best("title_name_terms") / title, best("title_path") / title,
        *(log1p(best(kind)) for kind in ("names", "title_modules", "files", "phrases", "closest")),
    ]  # fmt: skip


def file_rows(reader: Reader, query: CodeQuery, matches: Matches, found: list[Candidate]) -> list[Row]:
    """Each signal both as it is, and against the best candidate's."""
    files = reader.catalogue.files
    subjects: defaultdict[str, float] = defaultdict(float)
    folders: defaultdict[str, float] = defaultdict(float)
    for rank, number in enumerate(nlargest(30, matches.blend, key=matches.blend.__getitem__)):
        folders[_folder(files[number].path)] += 1 / (rank + 3)
        if not files[number].is_source:
            subjects[files[number].subject] += 1 / (rank + 3)
    title = sum(matches.weights["title"].values()) or 1
    whole = 1.5 * title + sum(matches.weights["text"].values())
    scales = {"title": title, "text": whole, "title_name_terms": title, "name_terms": whole}
    columns = [
        [scores.get(one.number, 0) / scales.get(kind, 1) for one in found]
        for kind, scores in matches.signals.items()
    ]
    columns += [
        [max(one.signals[kind].values(), default=0) / scales.get(kind, 1) for one in found]
        for kind in ("title", "text", "title_name_terms", "name_terms", "phrases", "lines")
    ]
    columns.append([sum(nlargest(5, one.signals["text"].values())) / whole for one in found])
    columns.append([_best_code(one) / whole for one in found])
    columns.append([max(one.signals["names"].values(), default=0) for one in found])
    columns.append([matches.blend.get(one.number, 0) for one in found])
    for field in ("changes", "recent_changes", "latest_changes"):
        columns.append([log1p(getattr(one.file, field)) for one in found])
    columns += _links(reader, found)
    tops = [max(column, default=0) or 1 for column in columns]
    length = min(1.5, max(0, log1p(len(query.weights)) - 2.3))
    rows = []
    for one, values in zip(found, zip(*columns, strict=True), strict=True):
        file, subject = one.file, terms(one.file.subject)
        rows.append([
            *map(log1p, values), *(value / top for value, top in zip(values, tops, strict=True)),
            file.is_source, file.is_source * length, file.is_test, is_doc(file.path), is_aside(file.path),
            file.is_test and not _TEST_TERMS.isdisjoint(query.title),
            is_doc(file.path) and not _DOC_TERMS.isdisjoint(query.title),
            log1p(file.terms), sum(p.is_function for p in one.outline.pieces) / (len(one.outline.pieces) + 1),
            file.is_source * subjects.get(file.subject, 0), folders.get(_folder(file.path), 0),
            sum(term in query.title for term in subject) / max(1, len(subject)),
            sum(term in query.weights for term in subject) / max(1, len(subject)),
        ])  # fmt: skip
    return rows


def _best_code(file: Candidate) -> float:
    """The best match among the pieces, where comments and examples count for less than code."""
    pieces, scores = file.outline.pieces, file.signals["text"]
    best = nlargest(8, scores, key=scores.__getitem__)
    return max(
        (scores[n] * pieces[n].code_lines / (pieces[n].end - pieces[n].start + 3) for n in best), default=0
    )


def _links(reader: Reader, found: list[Candidate]) -> list[Row]:
    """How each file is tied to the first few: changed with them, named in them, or naming them."""
    names = [key(Field.TEXT, (terms(one.file.subject) or [""])[-1]) for one in found]
    users = reader.file_postings.sizes(names)
    rarity = [log(1 + len(reader.catalogue.files) / users.get(name, 1)) for name in names]
    changed, named, near, naming = ([0.0] * len(found) for _ in range(4))
    for rank, seed in enumerate(found[:3]):
        shares, scores = companions(reader, seed.file.path, ()), seed.signals["text"]
        top = max(scores.values(), default=0) or 1
        for at, one in enumerate(found):
            if one is not seed:
                holders = seed.outline.holders(names[at])
                changed[at] += shares.get(one.number, 0) / (rank + 1)
                named[at] += bool(holders) * rarity[at] / (rank + 1)
                near[at] += (
                    max((scores.get(n, 0) for n in holders), default=0) / top * rarity[at] / (rank + 1)
                )
                naming[at] += log1p(len(one.outline.find(names[rank]))) / (rank + 1)
    return [changed, named, near, naming, rarity]


def piece_rows(query: CodeQuery, matches: Matches, file: Candidate) -> dict[int, Row]:
    """For the likeliest pieces of one file, by their numbers."""
    pieces = file.outline.pieces
    signals = {**file.signals, "local": file.local, "pointed": _pointed(matches, file)}
    tops = {kind: max(scores.values(), default=0) or 1 for kind, scores in signals.items()}
    blend: Scores = defaultdict(float)
    for kind, scores in signals.items():
        scale = (1.5 if kind in ("local", "pointed") else 0.5) / tops[kind]
        for number, score in scores.items():
            blend[number] += score * scale
    # What the best part of a definition, or of a class, has is a sign for its other parts.
    by_definition: Scores = defaultdict(float)
    named: Scores = defaultdict(float)
    by_container: defaultdict[str, float] = defaultdict(float)
    for number, score in blend.items():
        first, container = number - pieces[number].part, pieces[number].container or pieces[number].name
        by_definition[first] = max(by_definition[first], score)
        by_container[container] = max(by_container[container], score)
        named[first] = max(named[first], signals["names"].get(number, 0))
    seeds = {number: blend[number] for number in nlargest(4, blend, key=blend.__getitem__)}
    best = max(seeds.values(), default=1)

    def merit(number: int) -> float:
        piece = pieces[number]
        around = by_definition.get(number - piece.part, 0) + by_container.get(piece.container, 0) / 2
        return (blend.get(number, 0) + around / 2 + 0.1) * log(3 + piece.code_lines)

    rows = {}
    for number in nlargest(PIECES, range(len(pieces)), key=merit):
        piece, first = pieces[number], number - pieces[number].part
        name, container = terms(piece.name), piece.container.rpartition(".")[2]
        users = file.outline.holders(key(Field.TEXT, name[-1])) if name else []
        callers = [seeds[user] for user in users if user in seeds and user - pieces[user].part != first]
        rows[number] = [
            *(scores.get(number, 0) / tops[kind] for kind, scores in signals.items()),
            *(log1p(signals[kind].get(number, 0)) for kind in ("local", "phrases", "lines", "title_names")),
            blend.get(number, 0) / best, by_definition.get(first, 0) / best, named.get(first, 0),
            by_container.get(piece.container or piece.name, 0) / best if piece.container else 0,
            max(blend.get(number - 1, 0), blend.get(number + 1, 0)) / best,
            max(callers, default=0) / best / log(2 + len(users)),
            query.names.get(piece.name, 0), piece.name in query.title_names,
            query.names.get(container, 0), container in query.title_names,
            sum(term in query.title for term in name) / max(1, len(name)),
            sum(term in query.weights for term in name) / max(1, len(name)),
            piece.is_function, not piece.name, piece.name.startswith("_"),
            number == 0, number == len(pieces) - 1,
            piece.name in ("__init__", "__new__", "constructor", "new", "initialize", container),
            log1p(piece.code_lines), piece.code_lines / (piece.end - piece.start + 1), log1p(piece.terms),
            log(piece.parts), piece.part == 0,
        ]  # fmt: skip
    return rows


def _pointed(matches: Matches, file: Candidate) -> Scores:
    """The pieces at the lines that the request gives, the last mention counting most."""
    lines = matches.named_lines.get(file.number, [])
    ends = [piece.end for piece in file.outline.pieces] if lines else []
    at = [number for line in lines if (number := bisect_left(ends, line)) < len(ends)]
    return {number: (order + 2) / (len(at) + 1) for order, number in enumerate(at)}


def _folder(path: str) -> str:
    return path.rpartition("/")[0]
