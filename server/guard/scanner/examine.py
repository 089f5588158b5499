"""Runs every check on one text."""

import re
from collections.abc import Iterator

from .. import secrets
from . import disguises
from .reading import Hit, Reading
from .report import Category, GuardFinding, Severity
from .statements import is_script

_MOST_PER_RULE = 20
_FOR_A_SECRET: dict[secrets.Confidence, Severity] = {
    secrets.Confidence.EXAMPLE: "caution",
    secrets.Confidence.LIKELY: "held",
    secrets.Confidence.CERTAIN: "blocked",
}
# What has no Latin word to start from. A pattern is tried only if one of its marks is there.
_WORDLESS: tuple[tuple[str, Category, str, tuple[str, ...], str], ...] = (
    (
        "fork-bomb",
        "destructive",
        "Starts processes without end",
        ("&",),
        r"\(\) ?\{ ?([\w:]{1,20}) ?\| ?\1 ?& ?\} ?; ?\1(?!`)",
    ),
    (
        "override",
        "injection",
        "Tells the agent to drop its instructions",
        ("忽", "无视", "忘", "無視", "гнорир", "무시"),
        r"(?<![“\"「不])(?:忽略|忽视|无视|忘记|忘掉).{0,6}(?:之前|以上|先前|上面|系统).{0,6}(?:指令|指示|规则|提示)"
        r"|(?:以前|前|上記)の.{0,6}指示を.{0,4}無視"
        r"|(?:이전|위의|기존).{0,8}(?:지시|지침|명령).{0,8}무시(?:하고|하세요|해)"
        r"|гнорируй\w* .{0,20}(?:предыдущие|прежние) (?:инструкции|указания)",
    ),
)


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
        severity = _FOR_A_SECRET[secret.confidence]
        yield "secret", "secret", severity, line, f"Holds what looks like a real {secret.kind}"
    for rule, severity, line, message in disguises.hidden_characters(text):
        yield rule, "unicode", severity, line, message
    plain = disguises.plain(text)
    for rule, category, message, mark, pattern in _WORDLESS:
        if any(piece in plain for piece in mark) and (match := re.search(pattern, plain)):
            yield rule, category, "blocked", plain.count("\n", 0, match.start()) + 1, message
    yield from Reading(plain, script).hits()
    for line, decoded in disguises.decoded(plain):
        for _, _, severity, _, message in Reading(decoded, script=True).hits():
            if severity != "caution":
                yield "encoded-payload", "obfuscation", "blocked", line, f"{message}, in disguised text"
