"""Merging skills: which ones overlap, and the checks that a merge loses nothing."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from math import log

from ..core.errors import NightdeskError
from ..core.text import one_line
from ..core.words import query_terms
from ..skills import format
from ..skills.format import Skill
from ..skills.layout import SKILLS
from ..skills.store import Draft, edits
from .claims import sentences_in

_ALIKE = 0.3
_LARGEST_GROUP = 4
_WORDS_KEPT = 0.6
_PROHIBITION = re.compile(r"\b(never|not|no|cannot|avoid|only|without)\b|n['’]t\b", re.I)
_QUANTITY = re.compile(r"(?<![\w.])v?\d+(?:[.,:]\d+)*(?:%|\w*(?: [^\W\d]+)?)")
_LIST_MARK = re.compile(r"^[ \t#]*(?:[-*+]|(?:Step )?\d+[.):])[ \t]+", re.M)
_CODE = re.compile(
    r"^[ \t]*(`{3,}|~{3,}).*\n((?s:.*?))^[ \t]*\1|`([^`\n]+)`|^(?: {4}|\t|\$ )[ \t]*([^\s*-].*)", re.M
)


def overlapping(skills: Sequence[Skill]) -> list[list[Skill]]:
    """Groups whose members all resemble one another, the closest first. Rare words weigh more."""
    words = [set(query_terms(f"{skill.name} {skill.description} {skill.body[:2000]}")) for skill in skills]
    spread = Counter(word for found in words for word in found)
    weight = {word: log(2 + len(skills) / count) for word, count in spread.items()}
    totals = [sum(map(weight.__getitem__, found)) or 1 for found in words]
    likeness = {
        (a, b): 2 * sum(map(weight.__getitem__, words[a] & words[b])) / (totals[a] + totals[b])
        for a, b in combinations(range(len(skills)), 2)
    }
    alike = {pair for pair, value in likeness.items() if value >= _ALIKE}
    groups: list[list[int]] = []
    group_of: dict[int, list[int]] = {}
    for a, b in sorted(alike, key=lambda pair: (-likeness[pair], pair)):
        if a not in group_of and b not in group_of:
            groups.append(group_of.setdefault(a, group_of.setdefault(b, [a, b])))
        elif (a in group_of) != (b in group_of):
            group, new = (group_of[a], b) if a in group_of else (group_of[b], a)
            if len(group) < _LARGEST_GROUP and all((min(n, new), max(n, new)) in alike for n in group):
                group_of.setdefault(new, group).append(new)
    return [[skills[number] for number in group] for group in groups]


def merge(draft: Draft, into: Skill, absorbed: Sequence[Skill], description: str, body: str) -> None:
    for skill in (into, *absorbed):
        text = draft.text(_path(skill, skill.path.name))
        if text is None or format.parse(text).body != skill.body:
            raise NightdeskError(f"{skill.name} was changed meanwhile. Leave these skills as they are.")
        if lost := _lost(skill.body, f"{description}\n{body}"):
            listed = "".join(f"\n- {one_line(piece, 200)}" for piece in lost[:10])
            raise NightdeskError(f"Not merged: the content lacks these parts of {skill.name}:{listed}")
    for skill in absorbed:
        for name in skill.files:
            file, present = draft.file(_path(skill, name)), draft.file(_path(into, name))
            if present and present != file:
                raise NightdeskError(f"Not merged: {skill.name} and {into.name} have different files {name}.")
            draft.put(_path(into, name), file)
        edits.archive(draft, skill.name)
    if body.strip() != into.body.strip():
        edits.patch(draft, into.name, into.body, body.strip())
    edits.describe(draft, into.name, description)


def _lost(source: str, merged: str) -> list[str]:
    """Code, prohibitions and numbers must survive as they are, and other prose by most of its words."""
    flat, known = " ".join(merged.split()), set(query_terms(merged))
    code = [
        " ".join(line.split()) for found in _CODE.findall(source) for line in "".join(found[1:]).splitlines()
    ]
    lost = [line for line in code if line and not re.search(rf"(?<![\w-]){re.escape(line)}(?![\w-])", flat)]
    for line in _CODE.sub("", source).splitlines():
        words = {word for word in query_terms(line) if not word.isdigit()}
        if words and not line.startswith("#") and len(words & known) < _WORDS_KEPT * len(words):
            lost.append(line)
    source, wording = _LIST_MARK.sub("", source), _wording(_LIST_MARK.sub("", merged))
    exact = [*filter(_PROHIBITION.search, sentences_in(source)), *_QUANTITY.findall(source)]
    return list(dict.fromkeys(lost + [piece for piece in exact if _wording(piece) not in wording]))


def _wording(text: str) -> str:
    """The words and numbers alone, whatever their case, emphasis and line breaks."""
    return " {} ".format(" ".join(re.findall(r"\d+(?:[.,:]\d+)+|\w+", text.lower())))


def _path(skill: Skill, file: str) -> str:
    return f"{SKILLS}/{skill.name}/{file}"
