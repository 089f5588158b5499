"""Splits a bash command line into its simple commands, and gives up on what it is not sure of."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

_MAX_NESTING = 20
_GAP = re.compile(r"(?:[ \t]|\\\n)*(?:#[^\n]*)?")
_OPERATOR = re.compile(r"&&|\|\||\|&|;;|[;|()\n]|&(?!>)")
_REDIRECTION = re.compile(r"[0-9]*(?:<<<|<<-|<<|<>|<&|>&|>>|>\||[<>](?!\())|&>>?")
_BARE = re.compile(r"""[^ \t\n;&|()<>'"\\$`]+""")
_IN_QUOTES = re.compile(r'[^"\\$`]+')
_SINGLE_QUOTED = re.compile(r"'[^']*'")
_ESCAPE_QUOTED = re.compile(r"\$'(?:[^'\\]|\\.)*'", re.S)
_EXPANSION = re.compile(r"""`(?:[^`\\]|\\.)*`|\$\{[^{}'"`(\\]*\}|\$\(\([^()'"`]*\)\)|\$\$|\$(?![({\[])""")
_TEST = re.compile(r"\[\[ [^\n`]*? \]\]|\(\([^()\n`]*\)\)")
_ASSIGNMENT = re.compile(r"[A-Za-z_][A-Za-z0-9_]*\+?=")
_OPENERS = {"(", "{", "if", "while", "until", "for"}
_CLOSERS = {")", "}", "fi", "done"}
_KEYWORDS = _OPENERS | _CLOSERS | {"then", "else", "elif", "do", "!", "time"}
_UNSUPPORTED = {"case", "select", "function", "coproc", "alias", "[["}


class Word(NamedTuple):
    text: str
    """Without its quotes. Expansions stay as written."""
    start: int
    end: int
    expands: bool
    """Its value is known only when it runs."""
    globs: bool


class Redirection(NamedTuple):
    operator: str
    target: Word


@dataclass
class Command:
    start: int
    end: int
    assignments: list[Word] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    redirections: list[Redirection] = field(default_factory=list)
    background: bool = False


@dataclass
class Script:
    commands: list[Command] = field(default_factory=list)
    """In order, also those in loops and subshells, but not those in substitutions."""
    operators: set[str] = field(default_factory=set)
    """The operators and keywords that join them."""


def parse(line: str) -> Script | None:
    """None for broken syntax, and for `case`, functions, aliases and arrays."""
    try:
        return _Parser(line).script(0)
    except _UnsureError:
        return None


class _UnsureError(Exception):
    pass


class _Parser:
    def __init__(self, line: str) -> None:
        self._line, self._at = line, 0
        self._documents: list[Redirection] = []

    def script(self, depth: int) -> Script:
        """Read to the end or, in a substitution, past its closing parenthesis."""
        if depth > _MAX_NESTING:
            raise _UnsureError
        script = Script()
        list_starts, previous = [0], ""
        while self._skip_gap():
            if self._take(_TEST):
                script.operators.add("[[")
                continue
            token = self._take(_OPERATOR) or self._command(script, depth)
            if token == "time" and previous in ("|", "|&"):
                raise _UnsureError  # There it is a program and not the keyword.
            previous = previous if token == "\n" else token
            if token == ")" and depth and len(list_starts) == 1:
                return script
            if token == ";;" or (token in _CLOSERS and len(list_starts) == 1):
                raise _UnsureError
            if token == "&":
                for command in script.commands[list_starts[-1] :]:
                    command.background = True
            if token in ("&", ";", "\n"):
                list_starts[-1] = len(script.commands)
            elif token in _OPENERS:
                list_starts.append(len(script.commands))
            elif token in _CLOSERS:
                list_starts.pop()
            if token == "\n":
                self._skip_documents()
            if token:
                script.operators.add(token)
        if depth or len(list_starts) > 1 or self._documents:
            raise _UnsureError
        return script

    def _command(self, script: Script, depth: int) -> str:
        """Add a simple command to the script, or return the keyword that stands in its place."""
        command = Command(self._at, self._at)
        while self._skip_gap() and not _OPERATOR.match(self._line, self._at):
            if operator := self._take(_REDIRECTION):
                self._skip_gap()
                command.redirections.append(Redirection(operator, self._word(depth)))
                if operator.lstrip("0123456789") in ("<<", "<<-"):
                    self._documents.append(command.redirections[-1])
            else:
                word = self._word(depth)
                written = self._line[word.start : word.end]
                if word.start == command.start and written in _UNSUPPORTED:
                    raise _UnsureError
                if word.start == command.start and written in _KEYWORDS - {"for"}:
                    return written
                assigns = not command.words and _ASSIGNMENT.match(written)
                (command.assignments if assigns else command.words).append(word)
            command.end = self._at
        if self._line.startswith("(", self._at):
            raise _UnsureError
        if command.words and self._line[command.start : command.words[0].end] == "for":
            return "for"
        script.commands.append(command)
        return ""

    def _word(self, depth: int) -> Word:
        start = self._at
        parts: list[str] = []
        expands = globs = quoted = False
        while True:
            next_two = self._line[self._at : self._at + 2]
            if text := self._take(_IN_QUOTES if quoted else _BARE):
                globs |= not quoted and any(sign in text for sign in "*?[")
                expands |= not quoted and bool(re.search(r"\{|(?:^|[=:])~", text))
            elif next_two.startswith('"'):
                quoted = not quoted
                self._at += 1
            elif next_two.startswith("\\") and len(next_two) == 2:
                kept = quoted and next_two[1] not in '"\\$`\n'
                text = next_two if kept else next_two[1].strip("\n")
                self._at += 2
            elif not quoted and (text := self._take(_SINGLE_QUOTED)):
                text = text[1:-1]
            elif text := (not quoted and self._take(_ESCAPE_QUOTED)) or self._take(_EXPANSION):
                expands = True
            elif next_two in ("$(", "<(", ">("):
                opened, self._at = self._at, self._at + 2
                self.script(depth + 1)
                text, expands = self._line[opened : self._at], True
            elif quoted or self._at == start or next_two[:1] not in " \t\n;&|()<>":
                raise _UnsureError
            else:
                return Word("".join(parts), start, self._at, expands, globs)
            parts.append(text)

    def _skip_documents(self) -> None:
        for operator, delimiter in self._documents:
            indent = r"\t*" if operator.endswith("-") else ""
            last_line = re.compile(rf"^{indent}{re.escape(delimiter.text)}$", re.M)
            if not (found := last_line.search(self._line, self._at)):
                raise _UnsureError
            self._at = found.end()
        self._documents.clear()

    def _skip_gap(self) -> bool:
        self._take(_GAP)
        return self._at < len(self._line)

    def _take(self, pattern: re.Pattern[str]) -> str:
        if found := pattern.match(self._line, self._at):
            self._at = found.end()
        return found[0] if found else ""
