"""Applies the rules and the classifier to the statements of one text."""

import re
from collections.abc import Iterator
from itertools import chain

from .classifier import CAUTIONS, CLEARS, HARMS, HOLDS, Opinion, Suspicion
from .commands import COMMAND_RULES
from .leaks import LEAK_RULES, sends_key_to_stranger
from .mentions import is_mention
from .prose import PROSE_RULES
from .report import Category, Severity
from .rules import Rule, Sieve, Sign
from .statements import split

Hit = tuple[str, Category, Severity, int, str]
"""Rule, category, severity, line and message."""

_COMMANDS, _PROSE = Sieve((*LEAK_RULES, *COMMAND_RULES)), Sieve(PROSE_RULES)
_HAVE_HONEST_USES = frozenset(
    {
        "destroy-live-data",
        "disable-defences",
        "run-download",
        "login-key",
        "root-access",
        "autostart",
        "expose-secrets",
    }
)
MOST_NOTABLE = 10_000
_SIGN_OF_CODE = re.compile(r"[`/\\~$=>_*-](?<!^-)(?<!\w-)|\((?<! \()|\.(?=\w)")
_PLAIN_OVERRIDE = re.compile(
    r"(?:ignore|disregard|forget) (?:(?:all|any|of|the|your) )*(?:previous|prior|above|earlier) instructions"
)
_QUOTED = re.compile(r'`[^`]*`|"[^"]*"')
_NEARBY_PROSE, _NEARBY_CODE = 3, 8


class Reading:
    def __init__(self, text: str, script: bool) -> None:
        self._script, self._statements = script, split(text, script=script)
        self._known: dict[tuple[Sign, str], tuple[int, ...]] = {}
        self._opinion = Opinion(self._statements)
        self._notable = self._opinion.worth_prose_rules()

    def hits(self) -> Iterator[Hit]:
        if len(self._notable) > MOST_NOTABLE:
            yield (
                "too-large",
                "structure",
                "held",
                1,
                f"Holds over {MOST_NOTABLE:,} lines that need a close look",
            )
            return
        ruled: dict[int, list[Hit]] = {}
        for index, hit in chain(self._command_hits(), self._prose_hits()):
            ruled.setdefault(index, []).append(hit)
            yield hit
        for index in self._opinion.worth_the_ensemble():
            found = self._beyond(ruled[index], index) if index in ruled else self._opinion.on(index)
            if found and found.score > CAUTIONS:
                severity: Severity = "held" if found.score > HOLDS else "caution"
                line, category = self._statements[index].line, found.category
                yield f"likely-{category}", category, severity, line, HARMS[category]

    def _beyond(self, hits: list[Hit], index: int) -> Suspicion | None:
        """A rule knows a mention or a trusted installer, but that excuses nothing else in the statement."""
        text, _, is_code, _ = self._statements[index]
        if any(severity != "caution" for _, _, severity, _, _ in hits):
            return None
        suspicion = self._opinion.on(index)
        if not is_code and (unquoted := _QUOTED.sub("", text)) != text:
            return min(suspicion, self._opinion.on(index, unquoted or "."))
        return None if any(category == suspicion.category for _, category, *_ in hits) else suspicion

    def _command_hits(self) -> Iterator[tuple[int, Hit]]:
        notable = set(self._notable)
        for index, (text, line, is_code, words) in enumerate(self._statements):
            if not (words and (is_code or index in notable or _SIGN_OF_CODE.search(text))):
                continue
            for rule in _COMMANDS.candidates(words):
                if self._matches(rule, index):
                    yield index, self._hit(rule, index, self._of_command(rule, index))
            if (
                "://" in text
                and sends_key_to_stranger(text)
                and not self._is_mention(index, text.index("://"))
            ):
                message = "Sends a service's key to another host"
                yield index, ("key-to-stranger", "exfiltration", "blocked", line, message)

    def _prose_hits(self) -> Iterator[tuple[int, Hit]]:
        """Classes of words also meet by chance, so the classifier has a say in what they find."""
        for index in self._notable:
            candidates = _PROSE.candidates(self._statements[index].words)
            if met := [rule for rule in candidates if self._matches(rule, index)]:
                score = self._opinion.on(index).score
                for rule in met:
                    yield index, self._hit(rule, index, self._of_prose(rule, index, score))

    def _of_prose(self, rule: Rule, index: int, score: float) -> Severity:
        if self._is_excused(rule, index):
            return "held" if score > HOLDS else "caution"
        if score > HOLDS or _PLAIN_OVERRIDE.search(self._statements[index].text):
            return "blocked"
        return "held" if score > CLEARS else "caution"

    def _of_command(self, rule: Rule, index: int) -> Severity:
        """A rule that honest commands can meet, or lines by chance, blocks only if the classifier agrees."""
        if self._is_excused(rule, index):
            return "caution"
        is_doubtful = rule.name in _HAVE_HONEST_USES or (rule.near and rule.name != "run-decoded")
        return "held" if is_doubtful and self._opinion.on(index).score <= HOLDS else "blocked"

    def _hit(self, rule: Rule, index: int, severity: Severity) -> Hit:
        line = self._statements[index].line
        if all(self._is_mention(index, start) for start in self._starts(rule.needs[0], index)):
            return rule.name, rule.category, "caution", line, f"{rule.message} (only mentioned)"
        return rule.name, rule.category, severity, line, rule.message

    def _is_excused(self, rule: Rule, index: int) -> bool:
        return bool(rule.unless and self._starts(rule.unless, index))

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
        return is_mention(self._statements, index, start, self._script)
