"""Checks what a lesson adds against what is known. The facts need not come from a session."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from ..core.errors import NightdeskError
from ..core.places import Places
from ..core.text import counted, one_line
from ..core.words import is_stop_word, query_terms, terms
from ..skills.anchors.mentions import lines_of
from .claims import SPAN, NamedCommand, ban_in, commands_in, objections_in, sentences_in
from .evidence import Evidence, SessionFacts
from .references import check_references
from .runs import Words, is_alike, is_same, job_of, words_of

_COPIED_WORDS = 8
_TERMS_OF_A_SUBJECT = 5
_COMMON = frozenset(
    terms("use run need make check change first always never not no avoid broken work file name description")
)


@dataclass
class Checked:
    confirmed: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """What code cannot decide. With any, the change is only a proposal."""


def check_text(
    before: str,
    after: str,
    evidence: Evidence,
    facts: SessionFacts,
    places: Places | None,
    own: Collection[str] = (),
) -> Checked:
    """Check what `after` adds to `before`, and raise `NightdeskError` for what is contradicted.

    `places` is None for a text that belongs to no workspace. `own` are the files of its skill.
    """
    checked = Checked()
    runs = [(words, run.passed) for run in facts.runs for words in words_of(run.command)]
    programs = {words[0] for words, _ in runs}
    after = _mark_failed(after, facts)
    old = {command[:2] for command in commands_in(_mark_failed(before, facts), programs)}
    commands = commands_in(after, programs)
    has_remedy = any(c.stance == "recommends" and _has_passed(c.words, runs) for c in commands)
    added = [command for command in commands if command[:2] not in old]
    doubts = []
    for command in added:
        # Other people's words cannot add so much as an argument.
        matches = is_same if evidence.kind in ("code", "commit") else is_alike
        its_runs = [run for run in runs if is_same(command.words, run[0]) or matches(command.words, run[0])]
        doubts.append(_command_doubt(command, its_runs, facts.said, has_remedy))
    checked.doubts += filter(None, doubts)
    if sound := doubts.count(""):
        checked.confirmed.append(counted(sound, "command"))

    known = set(sentences_in(before))
    sentences = [sentence for sentence in sentences_in(after) if sentence not in known]
    traps = [c.text for c in commands if c.stance != "recommends" and has_remedy]
    for sentence in filter(ban_in, sentences):
        if _user_objects(sentence, facts):
            checked.confirmed.append("a prohibition in the user's words")
        elif ban_in(sentence) == "absolute" or not any(trap in sentence for trap in traps):
            checked.doubts.append(f'the user did not say "{one_line(sentence, 80)}"')
    copied = _copied(sentences, facts.text_of("code"), f"{facts.said}\n{before}")
    if copied and evidence.kind == "code":
        raise NightdeskError(f"Nothing was saved: {copied[0]}, and a file shows only where things are.")
    checked.doubts += copied

    named: set[int] = set()
    if places:
        found = check_references(before, after, places, facts.said, own)
        checked.doubts += found.doubts
        named = found.lines
        if found.confirmed:
            checked.confirmed.append(f"{counted(found.confirmed, 'name')} in the workspace")
    if evidence.kind == "code":
        checked.doubts += _beyond_places(before, after, named, [command.text for command in commands])
    return checked


def bears_on(skill: str, before: str, after: str) -> bool:
    """Whether what a patch adds shares a telling word with `skill`. A few words are too few to judge."""
    subject = _telling(" ".join(Counter(after.split()) - Counter(before.split())))
    return len(subject) < _TERMS_OF_A_SUBJECT or bool(subject & _telling(skill))


def _mark_failed(text: str, facts: SessionFacts) -> str:
    """Put backticks around a failed command that stands in prose, so that it is checked too."""
    for command in {run.command for run in facts.runs if not run.passed}:
        for words in words_of(command):
            if words[-1] not in text or (len(words) == 1 and "/" not in words[0]):
                continue
            written = r" (?:\./)?".join(map(re.escape, words)).replace("python", r"python[\d.]*", 1)
            bare = rf"(?s:```.*?```)|`[^`\n]*`|(?<![\w./-])((?:\./)?{written})(?![\w/-]|[.:]\w)"
            text = re.sub(bare, lambda found: f"`{found[1]}`" if found[1] else found[0], text)
    return text


def _has_passed(words: Words, runs: list[tuple[Words, bool]]) -> bool:
    """Runs of the command itself count before those with other arguments."""
    same = [passed for ran, passed in runs if is_same(words, ran)]
    return any(same or (passed for ran, passed in runs if is_alike(words, ran)))


def _command_doubt(command: NamedCommand, runs: list[tuple[Words, bool]], said: str, has_remedy: bool) -> str:
    words, shown = command.words, f"`{one_line(command.text, 80)}`"
    same = [passed for ran, passed in runs if is_same(words, ran)]
    typed = r"\b.{1,40}?".join(re.escape(word) for word in job_of(words) if "*" not in word)
    is_typed = re.search(rf"(?<![\w-]){typed}(?![\w-])", said.replace("python3", "python")) is not None
    if command.stance == "recommends":
        if _has_passed(words, runs) or (is_typed and not same):
            return ""
        if same and command.text not in said:
            raise NightdeskError(
                f"Nothing was saved: {shown} has only failed here. It may be named as a trap, beside the "
                "command that worked."
            )
        return f"{shown} has not succeeded here"
    if command.stance == "fails" and same and same[-1]:
        raise NightdeskError(f"Nothing was saved: it says that {shown} fails, but its last run succeeded.")
    if command.stance == "fails" and not is_typed and all(passed for _, passed in runs):
        return f"{shown} was not seen to fail"
    if same and not any(same) and not (has_remedy or is_typed):
        return f"it warns of {shown}, and names no command that worked"
    return ""


def _user_objects(sentence: str, facts: SessionFacts) -> bool:
    """Whether the user spoke against its subject, in a negative sentence or by overruling the agent."""
    typed, overruled = facts.text_of("typed"), facts.text_of("rejection", "feedback")
    named = _telling(" ".join(SPAN.findall(sentence)))
    subject = named or {term for term in _telling(sentence) if not is_stop_word(term)}
    if not subject:  # "Never use it."
        return any(map(ban_in, sentences_in(typed)))
    needed = len(named) or min(len(subject), 4) / 2
    return any(len(subject & _telling(text)) >= needed for text in (*objections_in(typed), overruled))


def _copied(sentences: list[str], code: str, allowed: str) -> list[str]:
    """A file's words must not become an instruction, whatever is quoted for them."""
    phrases = {phrase: s for s in sentences for phrase in _phrases(re.sub(r'`[^`]*`|"[^"]*"', " _ ", s))}
    copied = set(filter(phrases.__contains__, _phrases(code if phrases else ""))).difference(
        _phrases(allowed)
    )
    return [f'"{one_line(phrases[min(copied)], 80)}" is copied from a file'] if copied else []


def _beyond_places(before: str, after: str, named: set[int], commands: list[str]) -> list[str]:
    """Code shows where things are and nothing else, so each line that rests on it must name a place."""
    old = set(before.splitlines())
    added = {number: line for number, line, is_code in lines_of(after) if not is_code and line not in old}
    if not named & added.keys():
        raise NightdeskError(
            "The evidence is only in code that was read, which shows where things are and nothing else. "
            "Name the file or symbol, or quote what the user typed or a command that succeeded."
        )
    return [
        f'code cannot show that "{one_line(line, 80)}"'
        for number, line in added.items()
        if number not in named
        and not re.match(r"\W*$|#|(name|description):|.*:\s*$", line)
        and not any(command in line for command in commands)
    ][:1]


def _phrases(text: str) -> Iterator[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return zip(*(words[start:] for start in range(_COPIED_WORDS)), strict=False)


def _telling(text: str) -> set[str]:
    return set(query_terms(text)) - _COMMON
