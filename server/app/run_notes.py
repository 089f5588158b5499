"""Puts the run record into the few lines that bear on a request."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..agent.tool import Note
from ..core.tokens import estimate
from ..core.words import query_terms
from ..workspace.index.sources import read_text
from ..workspace.runs import Run

_HEAD = "[Run record: how commands last ran here]"
_PASSED_SHOWN, _TESTS_SHOWN = 5, 6
_SLOW_SECONDS = 30
_TEST_ENTRIES = (
    ("package.json", r'"scripts"\s*:\s*\{(?:[^"}]|"(?:[^"\\]|\\.)*")*?"test"\s*:', "npm test"),
    ("Makefile", r"^test\s*:(?!=)", "make test"),
)


def run_notes(root: Path, runs: Sequence[Run], prompt: str, told: Mapping[str, str], room: int) -> Note:
    """`runs` are newest first. What `told` holds already is left out, and the rest fits `room` tokens."""
    facts: dict[str, str] = {}
    lines = _lines(runs, set(query_terms(prompt[:8_000]))) if runs else _declared(root)
    for command, line in lines:
        topic = f"run {command}"
        if (
            topic not in facts
            and told.get(topic) != line
            and estimate("\n".join([_HEAD, *facts.values(), line])) <= room
        ):
            facts[topic] = line
    return Note("\n".join([_HEAD, *facts.values()]), facts) if facts else Note()


def _lines(runs: Sequence[Run], words: set[str]) -> Iterator[tuple[str, str]]:
    """The traps first, then one passing command of each form: the nearest to the request, else the newest."""
    for number, run in enumerate(runs):
        is_back = any(later.passed and _form(later) == _form(run) for later in runs[:number])
        if run.missing and not is_back:
            yield run.missing, f"- `{run.command}`: {run.missing} is not installed ({run.day})"
        elif run.failing:
            more = f" and {len(run.failing) - _TESTS_SHOWN} more" if len(run.failing) > _TESTS_SHOWN else ""
            names = ", ".join(run.failing[:_TESTS_SHOWN]) + more
            yield (
                run.command,
                f"- `{run.command}`: failed with no change of yours in place: {names} ({run.day})",
            )
        elif run.timed_out:
            yield run.command, f"- `{run.command}`: timed out after {run.seconds:.0f} s ({run.day})"
    forms: dict[tuple[str, bool], Run] = {}
    for run in sorted(runs, key=lambda run: -len(words.intersection(query_terms(run.command)))):
        if run.passed:
            forms.setdefault((_form(run), run.seconds > _SLOW_SECONDS), run)
    for run in list(forms.values())[:_PASSED_SHOWN]:
        yield run.command, f"- `{run.command}`: passed in {max(1, round(run.seconds))} s ({run.day})"


def _declared(root: Path) -> Iterator[tuple[str, str]]:
    """Before anything has run: the project's own way to test, which often builds first. Blocks."""
    for name, entry, command in _TEST_ENTRIES:
        if re.search(entry, read_text(root, name), re.M):
            yield command, f"- `{command}`: not run yet, but {name} defines it"


def _form(run: Run) -> str:
    """The program and its verb, as in `python -m pytest` or `npm test`."""
    words = run.command.rpartition("&& ")[2].split()
    return " ".join([words[0], *[word for word in words[1:3] if re.fullmatch(r"[a-z:-]+", word)]])
