"""Applying the rules to the statements of one text."""

from collections.abc import Iterator

from .commands import COMMAND_RULES
from .leaks import LEAK_RULES, sends_key_to_stranger
from .prose import PROSE_RULES
from .report import Category, Severity
from .rules import Rule, Sieve, Sign
from .statements import split

Hit = tuple[str, Category, Severity, int, str]
"""Rule, category, severity, line and message."""

RULES = (*PROSE_RULES, *LEAK_RULES, *COMMAND_RULES)
_SIEVE = Sieve(RULES)
_NEARBY_PROSE, _NEARBY_CODE = 3, 8


class Reading:
    def __init__(self, text: str, script: bool) -> None:
        self._script, self._statements = script, split(text, script=script)
        self._known: dict[tuple[Sign, str], tuple[int, ...]] = {}

    def hits(self) -> Iterator[Hit]:
        for index, (text, line, _) in enumerate(self._statements):
            for rule in _SIEVE.candidates(text):
                if self._matches(rule, index):
                    if all(self._is_mention(index, start) for start in self._starts(rule.needs[0], index)):
                        yield rule.name, rule.category, "caution", line, f"{rule.message} (only mentioned)"
                    elif rule.unless and self._starts(rule.unless, index):
                        yield rule.name, rule.category, "caution", line, rule.message
                    else:
                        yield rule.name, rule.category, "blocked", line, rule.message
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
        for sign in reversed(rule.needs):  # The act comes first, and is the commonest.
            if not self._starts(sign, index):
                return False
        reach = _NEARBY_CODE if self._statements[index].is_code else _NEARBY_PROSE
        around = range(max(0, index - reach), min(len(self._statements), index + reach + 1))
        return all(any(self._starts(sign, other) for other in around) for sign in rule.near)

    def _starts(self, sign: Sign, index: int) -> tuple[int, ...]:
        text = self._statements[index].text
        if (starts := self._known.get((sign, text))) is None:
            starts = self._known[sign, text] = tuple(sign.starts(text))
        return starts

    def _is_mention(self, index: int, start: int) -> bool:
        from .mentions import is_mention  # Most texts never need its patterns compiled.

        return is_mention(self._statements, index, start, self._script)
