"""The literal text that a pattern cannot match without. It decides where the pattern is tried at all."""
# ruff: noqa: SIM905

import re
from functools import cache

STEM = 8
_LEAD = re.compile(r"(?:\\[^a-z]|[^\w\\(\[])*([a-z0-9]+)(-?\?| \?(?=[a-z])|\\w|[(\[{*+])?")
_JOINED = re.compile(r"(?:[_/-]|\\\.)([a-z]{3,})(?![?*])")
_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]])+\]|\{[\d,]+\}|[()]|([a-z][a-z :/-]+(?<! ))")
_PLAIN_GROUP = re.compile(r"\(\?:((?:[a-z' ?|-]|\\w[+*]|\[[a-z]+\])+)\)")
COMMON = frozenset(
    """a add all an and any are as be create data do don each every file for from if in into is it new no not
    of on only or run set skill so that the this to use user when with without you your
    so they before while will would can but at by after then what which more one should must how our we
    git source path list start function read review time
    code files test like need first next up out has have was other
    anthropic bash cat config core default dict echo env export find format get google https import json open
    os process prompt python return str system write begin require while""".split()
)


@cache
def keys(way: str) -> list[tuple[bytes, bool]]:
    """Words of which a match holds one, each with whether it is only the start of a word."""
    lead = _LEAD.match(way)
    assert lead, f"{way} does not start with a word"
    if lead[1] in COMMON:
        for starts_word, choices in required(way):
            rare = [_rare_word(choice if starts_word else choice.partition(" ")[2]) for choice in choices]
            if all(rare):
                return [(word[:STEM].encode(), True) for word in rare]
    if (lead[1] in COMMON or len(lead[1]) < 4) and (joined := _JOINED.match(way, lead.end(1))):
        return [(joined[1][:STEM].encode(), True)]
    word = (lead[1][:-1] if lead[2] in ("?", "*") else lead[1]).encode()
    is_stem = bool(lead[2]) and not way.startswith(("(?<", "(?!", "(?="), lead.end(1))
    return [(word[:STEM], True) if is_stem else (word, False)]


@cache
def required(way: str) -> list[tuple[bool, tuple[str, ...]]]:
    """Sets of literals, of each of which a match holds one, with whether they start a word."""
    found, depth, opened = [], 0, 0
    for token in _TOKEN.finditer(way):
        optional = way.startswith(("?", "*", "{0"), token.end())
        choices: tuple[str, ...] = ()
        opened = opened if depth else token.start()
        if token[0] == "(":
            depth += 1
        elif token[0] == ")":
            depth -= 1
            if not depth and not optional and (group := _PLAIN_GROUP.fullmatch(way, opened, token.end())):
                choices = tuple(re.split(r".\?|\\|\[", choice)[0] for choice in group[1].split("|"))
        elif token[1] and not depth:
            choices = (token[1][:-1] if optional else token[1],)
        if choices:
            found.append((way.endswith((" ", " )?", "\\.", "\\(", "\\( ?", "="), 0, opened), choices))
    return found[::-1]


def _rare_word(literal: str) -> str:
    words = (word for word in re.findall("[a-z]{3,}", literal) if word not in COMMON)
    return max(words, key=len, default="")
