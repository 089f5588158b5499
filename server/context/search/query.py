"""From what a person typed to the clauses that are looked up. Nothing typed is a syntax error."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from ...core.words import fold, is_stop_word, is_unspaced, query_terms, terms, words
from . import vocabulary

QUOTED = re.compile('["“”]([^"“”]+)["“”]')
_LONGEST_QUERY = 10_000
_MOST_TERMS, _MOST_PHRASES, _MOST_GUESSES = 16, 6, 6
_SHORTEST_HALF_WORD = 3
_COMMON = 1_000
"""A term in more documents than this needs no help from its relatives."""
_COMBINATION_BUDGET = 1_000_000
"""Postings that FTS5 may have to step through for the combinations that nobody asked for with quotes."""
_PAIR_COST = 4
"""A step costs this much more when positions are compared."""

_PAIR_WEIGHT, _ALL_WEIGHT, _GUESS_WEIGHT, _CORRECTION_WEIGHT = 0.2, 0.1, 0.15, 0.6

Kind = Literal["term", "any", "all", "pair", "quote"]
Counts = dict[str, int]


class Clause(NamedTuple):
    kind: Kind
    terms: tuple[str, ...]
    weight: float = 1.0
    documents: int | None = None
    """How many match, where the vocabulary tells."""

    @property
    def match(self) -> str:
        """The clause as an FTS5 expression. Terms hold only letters and digits."""
        joint = {"any": '" OR "', "all": '" AND "'}.get(self.kind, " ")
        return f'"{joint.join(self.terms)}"'


def clauses(db: sqlite3.Connection, query: str) -> list[Clause]:
    query = query[:_LONGEST_QUERY]
    counts = vocabulary.known(db, terms(query))
    asked = sorted((term for term in query_terms(query) if term in counts), key=counts.__getitem__)
    del asked[_MOST_TERMS:]
    guesses = list(_guesses(db, query, counts))
    starred = {term for clause in guesses if clause.weight == 1 for term in clause.terms}
    quotes = (tuple(terms(text)) for text in QUOTED.findall(query)[:_MOST_PHRASES])
    return [
        *(Clause("term", (term,), documents=counts[term]) for term in asked if term not in starred),
        *(Clause("quote", quote) for quote in quotes if quote),
        *guesses,
        *_combinations(query, asked, counts),
    ]


def _guesses(db: sqlite3.Connection, query: str, counts: Counts) -> Iterator[Clause]:
    """What else a word may stand for. The least known words come first, since they need it most."""
    typed = {
        found[-1]: (fold(word[0]), query[word.end() : word.end() + 1])
        for word, found in words(query)
        if found and (query.startswith("*", word.end()) or not is_stop_word(word[0]))
    }
    order = sorted(typed, key=lambda term: (typed[term][1] != "*", counts.get(term, 0)))
    for term in order[:_MOST_GUESSES]:
        (word, following), count = typed[term], counts.get(term, 0)
        weight, options = _GUESS_WEIGHT if count else 1.0, {}
        if is_unspaced(term):
            options = vocabulary.completions(db, term) if len(term) == 1 else {}
        elif following == "*":
            weight, options = 1.0, vocabulary.completions(db, word)
        elif count <= _COMMON:
            if not following and len(word) >= _SHORTEST_HALF_WORD:
                options = vocabulary.completions(db, word)
            if not options:
                weight = _GUESS_WEIGHT if count else _CORRECTION_WEIGHT
                options = ({} if count else vocabulary.corrections(db, word)) or vocabulary.relatives(
                    db, term
                )
        if options.keys() - {term}:
            yield Clause("any", tuple(options), weight, sum(options.values()))


def _combinations(query: str, asked: list[str], counts: Counts) -> Iterator[Clause]:
    """The terms together, and side by side. These find an old message whose words are each common."""

    def cost(combined: Iterable[str]) -> int:
        # FTS5 skips through a long list by pages, so a rare term bounds the work on a common one.
        sizes = [counts[term] for term in combined]
        return sum(min(size, 100 * min(sizes)) for size in sizes)

    left, together = _COMBINATION_BUDGET, list(asked)
    while len(together) > 1 and cost(together) > left:
        together.pop()
    if len(together) > 1:
        left -= cost(together)
        yield Clause("all", tuple(together), _ALL_WEIGHT)
    pairs = [pair for pair in dict.fromkeys(pairwise(terms(query))) if {*pair} <= {*asked}]
    for pair in sorted(pairs, key=cost)[:_MOST_PHRASES]:
        if (left := left - _PAIR_COST * cost(pair)) >= 0:
            yield Clause("pair", pair, _PAIR_WEIGHT)
