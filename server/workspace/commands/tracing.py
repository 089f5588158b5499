"""Finds out which parts of a command line really succeeded.

A line's status hides most of them, so each is followed by a call that reports its status and hands it on.
Reports travel in the output, from which they are taken out again: that needs no file and no second pipe.
"""

import os
import re

from ...core.shell_syntax import Command, parse
from .work import effect

_MAX_TRACED = 200
_REPORT_TO = 97
_JOINT = re.compile(r"(?:[\s;&|()]|\\\n)*")
_SUBSTITUTION = re.compile(r"`|[<>]\(|\$\((?!(?:pwd|nproc|id -[ug])\))")
# `$_` is passed last so that it keeps its value, and the redirection keeps `set -x` from showing the call.
_REPORT = '; {{ __nd {index} $? "$_"; }} 2>/dev/null; }}'


class Tracer:
    def __init__(self, line: str) -> None:
        self._line = line
        script = parse(line)
        commands = script.commands if script else []
        self._alone = bool(script and len(commands) == 1 and not script.operators - {"\n", ";"})
        self._commands = [
            command
            for command in commands
            if (command.words or command.assignments)
            and not command.background
            and effect(command) != "unvouched"
            and not (script and "time" in script.operators and line[command.start] == "-")
        ][:_MAX_TRACED]
        # A trap would fire for our calls too.
        traps = any(word.text == "trap" for command in commands for word in command.words[:1])
        if traps or not any(effect(command) == "work" for command in self._commands):
            self._commands = []
        self._succeeded: dict[int, bool] = {}
        self._key = os.urandom(4).hex()
        self._opening = f"\x1e{self._key}".encode()
        self._held = b""

    def script(self) -> str:
        """The line to run. It does the same as the original, on the same line numbers."""
        if self._alone or not self._commands:
            return self._line
        report = f"""printf '\\036{self._key}%d,%d\\036' "$1" "$2" >&{_REPORT_TO} || :"""
        parts, at = [f'exec {_REPORT_TO}>&1; __nd() {{ {report}; return "$2"; }}; '], 0
        for index, command in enumerate(self._commands):
            parts += [self._line[at : command.start], "{ ", self._line[command.start : command.end]]
            parts.append(_REPORT.format(index=index))
            at = command.end
        return "".join(parts) + self._line[at:]

    def as_written(self, output: str) -> str:
        """Bash quotes a line that has a syntax error; let it be the model's own."""
        for traced, written in zip(self.script().split("\n"), self._line.split("\n"), strict=True):
            if traced != written:
                output = output.replace(traced, written)
        return output

    def take_marks(self, data: bytes) -> bytes:
        """Note the reports in a piece of output, and give back the rest."""
        data, self._held = self._held + data, b""
        if b"\x1e" not in data:
            return data
        data = re.sub(self._opening + rb"(\d{1,3}),(\d{1,3})\x1e", self._note, data)
        cut = data.rfind(b"\x1e", -len(self._opening) - 7)
        if cut >= 0 and self._opening.startswith(data[cut : cut + len(self._opening)]):
            data, self._held = data[:cut], data[cut:]
        return data

    def _note(self, report: re.Match[bytes]) -> bytes:
        index = int(report[1])
        self._succeeded[index] = self._succeeded.get(index, True) and report[2] == b"0"
        return b""

    def evidence(self, status: int) -> tuple[str, ...]:
        """Each unbroken stretch of the line in which all succeeded, and something did work."""
        succeeded = {0: status == 0} if self._alone else self._succeeded
        stretches: list[tuple[int, int, bool]] = []
        for index, command in enumerate(self._commands):
            if succeeded.get(index):
                start, works = command.start, effect(command) == "work"
                end = self._vouched_end(command)
                works &= bool(command.words) and end > command.words[0].start
                if stretches and _JOINT.fullmatch(self._line, stretches[-1][1], start):
                    start, _, worked = stretches.pop()
                    works |= worked
                stretches.append((start, end, works))
        return tuple(dict.fromkeys(self._line[start:end].strip() for start, end, works in stretches if works))

    def results(self, status: int) -> list[tuple[str, bool | None]]:
        """Each command of the line that did work, after any `cd` before it, and whether it succeeded.

        None is for one that never reported: it did not run, or was still running.
        """
        succeeded = {0: status == 0} if self._alone else self._succeeded
        found, prefix = [], ""
        for index, command in enumerate(self._commands):
            if not command.words or self._vouched_end(command) < command.end:
                continue
            text = self._line[command.start : command.end].strip().removesuffix("2>&1").strip()
            if command.words[0].text in ("cd", "source", ".", "export"):
                prefix += f"{text} && "
            elif effect(command) == "work":
                found.append((prefix + text, succeeded.get(index)))
        return found

    def _vouched_end(self, command: Command) -> int:
        """A command's status says nothing of a substitution in it, nor of the text that it is fed."""
        words = [*command.assignments, *command.words, *(target for _, target in command.redirections)]
        doubtful = [word.start for word in words if word.expands and _SUBSTITUTION.search(word.text)]
        for operator, target in command.redirections:
            if "<<" in operator:
                doubtful.append(self._line.rindex(operator, command.start, target.start))
        return min(doubtful, default=command.end)
