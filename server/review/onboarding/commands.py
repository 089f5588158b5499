"""What another agent's command proves, when all that is known of it is its status and its output."""

import re

from ...core.shell_syntax import parse
from ...workspace.commands.tracing import Tracer
from ...workspace.commands.work import effect

_VIEWERS = ("tail", "cat", "tee")
"""They keep the end of the output, where a test runner sums up."""
_SUMMARY_LINES = 8
_PASSED = re.compile(
    r"(?m)^[=\s]*(Tests:?\s+|test result: ok\. )?[1-9]\d* (passed|passing|examples?, 0 failures)\b"
    r"|^Ran [1-9]\d* tests? in .*\s+OK\b"
)
_FAILED = re.compile(r"(?i)(?<!\b0 )\b(fail(ed|ures?|ing)?|errors?|interrupted)\b")


def proven(line: str, output: str = "") -> tuple[str, ...]:
    """The parts of a line with status 0 that did work and succeeded.

    The status of `pytest | tail` is that of `tail`, so there the output must end by saying that tests passed.
    """
    line = line.strip()
    script = parse(line)
    if not script or script.operators - {"&&", "|"}:
        return ()
    commands = script.commands
    if "|" in script.operators:
        if len(commands) < 2:
            return ()
        *commands, viewer = commands
        is_one_run = [effect(command) for command in commands] == ["idle"] * (len(commands) - 1) + ["work"]
        is_viewed = viewer.words and viewer.words[0].text in _VIEWERS
        pipes_only_it = line.count("|") == 1 and line[commands[-1].end : viewer.start].strip() == "|"
        if not (is_one_run and is_viewed and pipes_only_it and _tests_passed(output)):
            return ()
    parts = (line[command.start : command.end] for command in commands)
    return tuple(text for part in parts for text in Tracer(part).evidence(0))


def _tests_passed(output: str) -> bool:
    summary = "\n".join(output[-2_000:].strip().splitlines()[-_SUMMARY_LINES:])
    return bool(_PASSED.search(summary)) and not _FAILED.search(summary)
