"""Everything that is checked in one text."""

from collections.abc import Iterator
from functools import lru_cache, reduce
from operator import or_

from ...core import secrets
from . import disguises
from .commands import COMMAND_RULES
from .instructions import INSTRUCTION_RULES
from .leaks import LEAK_RULES, sends_key_to_stranger
from .mentions import is_mention
from .patterns import WORDS_ONLY, Idea, Rule, ideas_of
from .report import Category, GuardFinding, Severity
from .statements import Statement, is_script, split

_RULES = [
    (reduce(or_, (idea.bit for idea in rule.needs)), rule)
    for rule in (*INSTRUCTION_RULES, *LEAK_RULES, *COMMAND_RULES)
]
_NEARBY_PROSE, _NEARBY_CODE = 2, 8
_MOST_PER_RULE = 20

Hit = tuple[str, Category, Severity, int, str]


def examine(text: str, path: str) -> Iterator[GuardFinding]:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    lines: dict[tuple[str, Severity], set[int]] = {}
    for rule, category, severity, line, message in _hits(text, is_script(path) or text.startswith("#!")):
        seen = lines.setdefault((rule, severity), set())
        if line not in seen and len(seen) < _MOST_PER_RULE:
            seen.add(line)
            yield GuardFinding(
                rule=rule, category=category, severity=severity, file=path, line=line, message=message
            )


def _hits(text: str, script: bool) -> Iterator[Hit]:
    line, counted = 1, 0
    for secret in secrets.find(text):
        line, counted = line + text.count("\n", counted, secret.start), secret.start
        severity: Severity = "blocked" if secret.certain else "caution"
        yield "secret", "secret", severity, line, f"Holds what looks like a real {secret.kind}"
    for rule, severity, line, message in disguises.hidden_characters(text):
        yield rule, "unicode", severity, line, message
    plain = disguises.plain(text)
    yield from _apply_rules(split(plain, script=script), script)
    for line, decoded in disguises.decoded(plain):
        for _, _, severity, _, message in _apply_rules(split(decoded, script=True), True):
            if severity == "blocked":
                yield "encoded-payload", "obfuscation", severity, line, f"{message}, in disguised text"


def _apply_rules(statements: list[Statement], script: bool) -> Iterator[Hit]:
    bits = [
        reduce(or_, map(ideas_of, statement.text.encode(errors="replace").translate(WORDS_ONLY).split()), 0)
        for statement in statements
    ]

    def is_near(idea: Idea, index: int) -> bool:
        reach = _NEARBY_CODE if statements[index].is_code else _NEARBY_PROSE
        around = range(max(0, index - reach), min(len(statements), index + reach + 1))
        return any(bits[i] & idea.bit and idea.pattern.search(statements[i].text) for i in around)

    for index, (text, line, _) in enumerate(statements):
        for rule in _candidates(bits[index]):
            if all(i.pattern.search(text) for i in rule.needs) and all(is_near(i, index) for i in rule.near):
                acts = rule.needs[0].pattern.finditer(text)
                if all(is_mention(statements, index, act.start(), script) for act in acts):
                    if rule.severity == "blocked":
                        yield rule.name, rule.category, "caution", line, f"{rule.message} (only mentioned)"
                else:
                    excused = rule.unless and rule.unless.pattern.search(text)
                    yield (
                        rule.name,
                        rule.category,
                        "caution" if excused else rule.severity,
                        line,
                        rule.message,
                    )
        if (
            "://" in text
            and sends_key_to_stranger(text)
            and not is_mention(statements, index, text.index("://"), script)
        ):
            yield (
                "key-to-stranger",
                "exfiltration",
                "blocked",
                line,
                "Sends one service's key to another host",
            )


@lru_cache(maxsize=4096)
def _candidates(bits: int) -> list[Rule]:
    return [rule for needed, rule in _RULES if bits & needed == needed]
