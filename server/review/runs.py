"""The commands that ran, and whether one that a lesson names is among them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import dropwhile, pairwise
from typing import NamedTuple, Protocol

import msgspec

from ..core.messages import Message, ToolCall
from ..core.shell_syntax import parse
from ..workspace.commands.work import effect

Words = tuple[str, ...]
"""A simple command, with `*` for each placeholder."""

PLACEHOLDER = re.compile(r"<[^\W\d][\w ./|-]*>|\$?\{[\w .-]*\}|\$\w+|\[[\w .-]+\]|…|(?<!/)\.\.\.")
_STAND_IN = re.compile(r"[A-Z_]{3,}(::[A-Z_]+)*|path/to/.*")
_WRAPPER = re.compile(r"env|nice|time|timeout|\w+=.*|[\d.]+[smh]?")
_INTERPRETER = re.compile(r"python|node|ruby|perl|php|(ba|da|z)?sh")
_VERB = re.compile(r"[a-z][\w:-]*")
_VERBS_COMPARED = 2


class Ran(Protocol):
    @property
    def command(self) -> str: ...

    @property
    def passed(self) -> bool: ...


class CommandRun(NamedTuple):
    command: str
    passed: bool


def runs_in(messages: Sequence[Message]) -> list[CommandRun]:
    """What the messages show of each piece of work, oldest first."""
    runs: list[CommandRun] = []
    lines: dict[str, str] = {}
    traced: set[str] = set()
    for message in messages:
        lines |= {call.id: command_of(call) for call in message.calls}
        traced |= {call.id for call in message.calls if call.name == "shell"}
        if message.role != "tool" or message.outcome == "rejected":
            continue
        passed = [text for part in message.evidence for text in work_in(part)]
        runs += (CommandRun(text, True) for text in passed)
        line = lines.get(message.call_id, "")
        if message.call_id not in traced and ("|" in line or len([*work_in(line)]) > 1):
            continue  # Another agent's tool gives one status for the whole line.
        # A pipe hides a failure from the status. What follows the first failure may not have run.
        if (message.outcome == "failed" or "|" in line) and not message.text.startswith("Error: "):
            rest = [text for text in work_in(line) if text not in passed]
            runs += (CommandRun(text, False) for text in rest[:1] if not re.search(r"<<|\$\(|`", text))
    return runs


def command_of(call: ToolCall) -> str:
    """The command line of a shell call, also of another agent's; empty for any other call."""
    with suppress(msgspec.DecodeError, RecursionError):
        line = msgspec.json.decode(call.arguments, type=dict).get("command")
        return line if isinstance(line, str) else ""
    return ""


def work_in(line: str) -> Iterator[str]:
    """The simple commands of a line that do work, as they are written."""
    for command in script.commands if (script := parse(line)) else ():
        if effect(command) == "work":
            yield line[command.start : command.end]


def words_of(line: str) -> list[Words]:
    """The work in a line, without what does not change which work it is: wrappers, redirections, versions."""
    found = []
    script = parse(PLACEHOLDER.sub("*", line))
    for command in script.commands if script else ():
        words = [word.text.removeprefix("./") for word in command.words]
        while words and _WRAPPER.fullmatch(words[0]):
            del words[0]
        if words and effect(command) == "work":
            program = re.sub(r"^(/.*|\.?venv)/bin/", "", words[0])
            program = re.sub(r"^python[\d.]*$", "python", program)
            found.append((program, *("*" if _STAND_IN.fullmatch(word) else word for word in words[1:])))
    return found


def is_same(named: Words, ran: Words) -> bool:
    """Whether a run is the named command itself, with its placeholders filled in."""
    return fnmatchcase(" ".join(ran), " ".join(named).replace("[", "[[]"))


def job_of(words: Words) -> Words:
    """What other arguments leave the same: the program, its script or subcommands, and any address."""
    program, *arguments = words
    if _INTERPRETER.fullmatch(program):
        script, *rest = [*dropwhile(lambda word: word.startswith("-"), arguments)] or [""]
        verb = filter(_VERB.fullmatch, rest[:1] if "-m" not in arguments else [])
        return "sh" if program.endswith("sh") else program, *filter(None, [script]), *verb
    verbs = [word for before, word in pairwise(words) if _VERB.fullmatch(word) and not _takes_value(before)]
    return program, *verbs[:_VERBS_COMPARED], *(word for word in arguments if "://" in word)


def is_alike(named: Words, ran: Words) -> bool:
    """Whether a run did the named command's job, perhaps with other arguments."""
    job = job_of(named)
    return is_same(job, job_of(ran)[: len(job)])


def _takes_value(word: str) -> bool:
    return re.fullmatch(r"-[kmnpoCW]|--(?!force|yes|quiet|silent)[a-z-]+", word) is not None
