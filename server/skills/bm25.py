"""How well each skill's words answer a request: BM25 for the order, and a plainer measure for "good"."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from ..core import words
from .term_index import TermIndex

_SMALL_TALK = frozenset(
    words.terms(
        """hi hello hey thanks thank thx ok okay yes yeah yep no nope sure great good nice cool perfect
        fine bye morning evening today sorry please lot much well sounds looks works done continue go ahead
        job awesome 你好 谢谢 好的 继续"""
    )
)
# Words of almost any request or description. A small library cannot show that they say little.
_EVERYDAY = _SMALL_TALK | frozenset(
    words.terms(
        """add ask change check code create each every example explain file find fix follow get give help here
        include keep know let like make more must need new not now one only other out over project put repo
        repository right same say see set show skill still take task tell thing think through time try two up
        use user want way without work write 使用 一个 如何 怎么 什么 可以 帮我 一下 这个 需要"""
    )
)
_MOST_CHARACTERS, _MOST_TERMS, _MOST_POSTINGS = 8000, 120, 1500
_NAME, _DESCRIPTION, _BODY = 1.5, 1.0, 0.5


class Query(NamedTuple):
    weights: dict[str, float]
    spellings: dict[str, str]
    """The word that each term came from."""

    @classmethod
    def of(cls, *parts: tuple[str, float]) -> "Query":
        """Build a query from texts, each with its weight."""
        query = cls({}, {})
        for text, weight in parts:
            if len(text) > _MOST_CHARACTERS:
                text = f"{text[: _MOST_CHARACTERS // 2]} {text[-_MOST_CHARACTERS // 2 :]}"
            repeats: Counter[str] = Counter()
            for word, terms in words.words(text):
                if not words.is_stop_word(word[0]):
                    repeats.update(terms)
                    for term in terms:
                        query.spellings.setdefault(term, term if words.is_unspaced(term) else word[0])
            for term, count in repeats.items():
                query.weights[term] = max(query.weights.get(term, 0), weight * (1 + math.log(count)))
        return query

    @property
    def telling_terms(self) -> set[str]:
        return {term for term in self.weights if not _says_little(term)}

    @property
    def is_small_talk(self) -> bool:
        return bool(self.weights) and self.weights.keys() <= _SMALL_TALK


@dataclass(slots=True)
class Bm25:
    score: float = 0
    fit: float = 0
    """From 1 up, the skill is about the request, whatever else the library holds."""
    reasons: list[tuple[float, str, str]] = field(default_factory=list)
    """What each term added, the term, and where it stands."""


def score_skills(index: TermIndex, query: Query) -> dict[int, Bm25]:
    """Score every skill that shares a term with the query, by its document number."""
    documents = index.documents
    usual_description = 1 + sum(each.description_terms for each in documents.values()) / len(documents)
    usual_body = 1 + sum(each.body_terms for each in documents.values()) / len(documents)
    asked = sum(_telling(term, weight) for term, weight in query.weights.items() if weight >= 1)
    needed = max(0.85, 0.65 * math.sqrt(min(asked, 50)))
    found: dict[int, Bm25] = {}
    for value, term, frequency in _best_terms(index, query):
        share = frequency / (len(documents) + 20)
        telling = _telling(term, query.weights[term]) * max(0.5, 1 - share) / needed
        for number, (name, description, body) in index.occurrences(term):
            _, description_terms, body_terms = documents[number]
            gain = fit = 0.0
            if body:
                gain += _BODY * _saturated(body, body_terms / usual_body, 2)
                fit += 0.5 * min(1, math.sqrt(100 / body_terms))
            if description:
                gain += _DESCRIPTION * _saturated(description, description_terms / usual_description, 1.2)
                fit = 1 + fit * 0.6
            if name:
                gain += _NAME
                fit = max(1.3, fit + 0.5)
            entry = found.get(number) or found.setdefault(number, Bm25())
            entry.score += gain * value
            entry.fit += fit * telling
            entry.reasons.append(
                (gain * value, term, "name" if name else "description" if description else "text")
            )
    return found


def _best_terms(index: TermIndex, query: Query) -> list[tuple[float, str, int]]:
    """The commonest terms cost the most and say the least, so a long request goes without them."""
    valued = []
    for term, weight in query.weights.items():
        if frequency := index.frequency(term):
            rarity = math.log(1 + (len(index.documents) - frequency + 0.5) / (frequency + 0.5))
            valued.append((weight * rarity * (0.3 if _says_little(term) else 1), term, frequency))
    best, postings = [], 0
    for entry in sorted(valued, reverse=True)[:_MOST_TERMS]:
        if postings < _MOST_POSTINGS:
            best.append(entry)
            postings += entry[2]
    return best


def _saturated(count: int, relative_length: float, patience: float) -> float:
    return count * (patience + 1) / (count + patience * (0.25 + 0.75 * relative_length))


def _telling(term: str, weight: float) -> float:
    return min(1, weight) * (0.15 if _says_little(term) else 1)


def _says_little(term: str) -> bool:
    return term in _EVERYDAY or (term.isascii() and (len(term) == 1 or (term.isdigit() and len(term) < 3)))
