"""Phrases made of classes of words, so that one rule covers many ways to say a thing. Nothing is compiled.

| Notation | Matches |
|---|---|
| `send+` | The word, also with -s, -ed or -ing |
| `SEND` | A class: any of its phrases, or an `Idea` |
| `mail|hand_over|SEND` | Any of these; `_` stands for a space |
| `a b` | One after the other, with nothing between but articles and the like |
| `a ~3 b` | With up to three more words between, none of which negates or ends the clause |
| `^ a` | Where an order can begin |
| `a $` | At the end of a clause |

A set of positions in a sentence is the bits of an integer, so matching never backtracks.
"""
# ruff: noqa: SIM905

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from functools import lru_cache
from operator import attrgetter

from .literals import COMMON
from .patterns import Idea, Keywords, cues_in

_TOKEN = re.compile(r"[a-z0-9]+(?:(?:://|[_./@'=?&])[a-z0-9]+)*|[,;:|—(){}=]| - ")
_FILLERS = frozenset("the a an of that any all ever just also even now ( )".split())
_BARRIERS = frozenset("; | — { } = not never don't doesn't cannot can't won't but".split()) | {" - "}
_ENDS = frozenset(", ; : — ) and or".split())
_OPENERS = _ENDS | frozenset(
    "then to by so should must will can you always please just first also now next instead".split()
)


class Sentence:
    def __init__(self, text: str) -> None:
        self._text, self._places = text, dict[str, int]()
        tokens = list(_TOKEN.finditer(text))
        self.offsets, self._ends = [t.start() for t in tokens], [t.end() for t in tokens]
        for index, token in enumerate(tokens):
            self._places[token[0]] = self._places.get(token[0], 0) | 1 << index
        self.anywhere = (2 << len(tokens)) - 1
        self.fillers, self.open = self.where(_FILLERS), self.anywhere & ~self.where(_BARRIERS)
        self._ideas: dict[Idea, int] = {}
        self.cues = _cues(text)

    def where(self, words: Iterable[str]) -> int:
        return sum([self._places[word] for word in self._places.keys() & words])

    def where_is(self, idea: Idea) -> int:
        if idea not in self._ideas:
            self._ideas[idea] = sum({1 << bisect_right(self._ends, at) for at in idea.starts(self._text)})
        return self._ideas[idea]

    def openings(self) -> int:
        leads = [word for word in self._places if word in _OPENERS or word.endswith("ly") or word.isdigit()]
        return self.where(leads) << 1 | 1

    def closings(self) -> int:
        return self.where(_ENDS) | 1 << len(self.offsets)


_sentence = lru_cache(maxsize=16)(Sentence)


@lru_cache(maxsize=16)
def _cues(text: str) -> set[Keywords]:
    return set[Keywords]().union(*cues_in(text))


class Alternatives:
    """What may stand in one place of a phrase."""

    def __init__(self, options: Iterable[str], grammar: "PhraseGrammar") -> None:
        self.words, self.ideas, self.phrases = set[str](), list[Idea](), list[Phrase]()
        classes = []
        for option in options:
            if " " in option or "|" in option:
                self.phrases.append(Phrase(option, grammar))
            elif not option.isupper():
                self.words.update(_forms(option))
            elif isinstance(named := grammar.classes[option], Idea):
                self.ideas.append(named)
            else:
                classes.append(grammar.choice(option))
        self._plain: set[Keywords] = {Keywords(self.words), *self.ideas}.union(
            *[inner._plain for inner in classes]
        )
        parts = classes + [phrase.choices[0] for phrase in self.phrases]
        self.cues: set[Keywords] = _joined(self._plain, [part.cues for part in parts])
        """Whatever matches holds a word of one of these."""
        seconds = [inner.second_cues for inner in classes] + [phrase.second_cues for phrase in self.phrases]
        self.second_cues: set[Keywords] = _joined(self._plain, seconds)
        """And of one of these, which come from another place of each phrase where it has one."""
        self.commonness: int = len(self.words) + 500 * len(self.words & COMMON)
        self.commonness += sum([part.commonness for part in parts])
        for inner in classes:
            self.words |= inner.words
            self.ideas += inner.ideas
            self.phrases += inner.phrases

    def may_occur(self, cues: set[Keywords]) -> bool:
        if self.cues.isdisjoint(cues):
            return False
        return not self._plain.isdisjoint(cues) or (
            not self.second_cues.isdisjoint(cues) and any(p.may_occur(cues) for p in self._cued(cues))
        )

    def _cued(self, cues: set[Keywords]) -> list["Phrase"]:
        return [phrase for phrase in self.phrases if not phrase.cues.isdisjoint(cues)]

    def before(self, sentence: Sentence, rest: int) -> int:
        found = sentence.where(self.words)
        for idea in self.ideas:
            found |= sentence.where_is(idea)
        found &= rest >> 1
        for phrase in self._cued(sentence.cues) if self.phrases else ():
            found |= phrase.before(sentence, rest)
        return found


class Phrase:
    def __init__(self, source: str, grammar: "PhraseGrammar") -> None:
        parts = source.split()
        self._opens, self._closes = parts[0] == "^", parts[-1] == "$"
        self._steps: list[tuple[Alternatives, int]] = []
        gap = -1
        for part in reversed(parts[self._opens : len(parts) - self._closes]):
            if part[0] == "~":
                gap = int(part[1:])
            else:
                self._steps.append((grammar.choice(part), gap))
                gap = 0
        self.choices = sorted([choice for choice, _ in self._steps], key=attrgetter("commonness"))
        self.cues: set[Keywords] = self.choices[0].cues
        self.second_cues: set[Keywords] = (
            self.choices[1].cues if self.choices[1:] else self.choices[0].second_cues
        )

    def may_occur(self, cues: set[Keywords]) -> bool:
        """A test by words alone, which spares most sentences from being taken apart."""
        for choice in self.choices:  # noqa: SIM110 - A generator costs more here than the test does.
            if not choice.may_occur(cues):
                return False
        return True

    def starts(self, text: str) -> list[int]:
        if not self.may_occur(_cues(text)):
            return []
        sentence = _sentence(text)
        found = self.before(sentence, sentence.anywhere)
        return [at for index, at in enumerate(sentence.offsets) if found >> index & 1] if found else []

    def before(self, sentence: Sentence, rest: int) -> int:
        """The positions where this starts, if it is to end just before one of the positions in `rest`."""
        if self._closes:
            rest &= sentence.closings()
        for choice, gap in self._steps:
            for skipped in range(gap + 1):
                if skipped:
                    rest |= rest >> 1 & sentence.open
                while more := rest >> 1 & sentence.fillers & ~rest:
                    rest |= more
            if not (rest := choice.before(sentence, rest)):
                return 0
        return rest & sentence.openings() if self._opens else rest


class PhraseGrammar:
    def __init__(self, classes: Mapping[str, str | Idea]) -> None:
        """A class is its phrases, separated by commas or line breaks."""
        self.classes, self._choices = classes, dict[str, Alternatives]()

    def choice(self, source: str) -> Alternatives:
        if source not in self._choices:
            listed = self.classes.get(source)
            if isinstance(listed, str):
                options = [part.strip() for part in listed.strip().replace("\n", ",").split(",")]
            else:
                options = [o if o in self.classes else o.replace("_", " ") for o in source.split("|")]
            self._choices[source] = Alternatives(options, self)
        return self._choices[source]


def _joined(own: set[Keywords], others: list[set[Keywords]]) -> set[Keywords]:
    return own.union(*others) if others else own


def _forms(word: str) -> tuple[str, ...]:
    if word[-1] != "+":
        return (word,)
    word = word[:-1]
    if word[-1] == "y" and word[-2] not in "aeo":
        return word, word[:-1] + "ies", word[:-1] + "ied", word + "ing"
    stem = word.removesuffix("e")
    plural = word + ("es" if word.endswith(("s", "sh", "ch")) else "s")
    return word, plural, stem + "ed", stem + "ing", word + word[-1] + "ed", word + word[-1] + "ing"
