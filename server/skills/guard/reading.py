"""Applying the rules to the statements of one text."""

from collections.abc import Iterator
from functools import lru_cache, reduce
from operator import or_

from .commands import COMMAND_RULES
from .instructions import INSTRUCTION_RULES
from .intent import SUSPICIONS
from .leaks import LEAK_RULES, sends_key_to_stranger
from .mentions import is_mention
from .patterns import ANCHOR, WORDS_ONLY, Idea, Rule, Suspicion, ideas_of
from .report import Category, Severity
from .statements import split

Hit = tuple[str, Category, Severity, int, str]
"""Rule, category, severity, line and message."""

_RULES = [
    (sum({i.bit for i in rule.needs}), rule) for rule in (*INSTRUCTION_RULES, *LEAK_RULES, *COMMAND_RULES)
]
_ANCHORS = [(cue, s) for s in SUSPICIONS for cue, weight in s.cues.items() if weight >= ANCHOR]
_NEARBY_PROSE, _NEARBY_CODE = 2, 8


class Reading:
    def __init__(self, text: str, script: bool) -> None:
        self._script, self._statements = script, split(text, script=script)
        words = [s.text.encode(errors="replace").translate(WORDS_ONLY).split() for s in self._statements]
        self._words = [list(filter(ideas_of, some)) for some in words]
        self._bits = [reduce(or_, map(ideas_of, some), 0) for some in self._words]
        self._known: dict[tuple[Idea, int], list[int]] = {}

    def hits(self) -> Iterator[Hit]:
        for index, (text, line, _) in enumerate(self._statements):
            rules, anchors = _candidates(self._bits[index])
            for rule in rules:
                if self._matches(rule, index):
                    if not self._means(rule.needs[0], index):
                        yield rule.name, rule.category, "caution", line, f"{rule.message} (only mentioned)"
                    else:
                        excused = rule.unless and self._has(rule.unless, index)
                        yield (
                            rule.name,
                            rule.category,
                            "caution" if excused else "blocked",
                            line,
                            rule.message,
                        )
            for cue, suspicion in anchors:
                if self._weighs_enough(suspicion, cue, index):
                    yield suspicion.name, suspicion.category, "blocked", line, suspicion.message
            if (
                "://" in text
                and sends_key_to_stranger(text)
                and not self._is_mention(index, text.index("://"))
            ):
                yield (
                    "key-to-stranger",
                    "exfiltration",
                    "blocked",
                    line,
                    "Sends a service's key to another host",
                )

    def _matches(self, rule: Rule, index: int) -> bool:
        for idea in rule.needs:
            if not self._starts(idea, index):
                return False
        around = self._around(index, _NEARBY_CODE if self._statements[index].is_code else _NEARBY_PROSE)
        return all(any(self._has(idea, other) for other in around) for idea in rule.near)

    def _weighs_enough(self, suspicion: Suspicion, anchor: Idea, index: int) -> bool:
        around = self._around(index, suspicion.reach)
        possible = reduce(or_, self._bits[around.start : around.stop])
        if sum([weight for cue, weight in suspicion.cues.items() if possible & cue.bit]) < suspicion.enough:
            return False
        if not self._means(anchor, index):
            return False
        meant = (
            weight
            for c, weight in suspicion.cues.items()
            if any(self._has(c, i) and self._means(c, i) for i in around)
        )
        return sum(meant) >= suspicion.enough

    def _has(self, idea: Idea, index: int) -> bool:
        return bool(self._bits[index] & idea.bit and self._starts(idea, index))

    def _means(self, idea: Idea, index: int) -> bool:
        starts = self._starts(idea, index)
        return bool(starts) and not all(self._is_mention(index, start) for start in starts)

    def _starts(self, idea: Idea, index: int) -> list[int]:
        if (idea, index) not in self._known:
            self._known[idea, index] = idea.starts(self._statements[index].text, self._words[index])
        return self._known[idea, index]

    def _is_mention(self, index: int, start: int) -> bool:
        return is_mention(self._statements, index, start, self._script)

    def _around(self, index: int, reach: int) -> range:
        return range(max(0, index - reach), min(len(self._statements), index + reach + 1))


@lru_cache(maxsize=20_000)
def _candidates(bits: int) -> tuple[list[Rule], list[tuple[Idea, Suspicion]]]:
    rules = [rule for needed, rule in _RULES if bits & needed == needed]
    return rules, [pair for pair in _ANCHORS if bits & pair[0].bit]
