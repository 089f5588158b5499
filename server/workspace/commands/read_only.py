"""Tells the commands that need no yes: they only read, only in the workspace, and no secrets file.

A search or a patch that would come upon a secrets file is given arguments that leave it out.
"""

import glob
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise
from pathlib import Path

from ...core.places import Places
from ...core.shell_syntax import Command, Word, parse
from ...guard.secrets.files import is_secret_file
from ..files.bounds import Bounds
from . import searches
from .environment import bundled_ripgrep
from .read_only_git import secrets_shown
from .read_only_programs import files_read

_MAX_COMMANDS, _MAX_MATCHES, _MAX_LEFT_OUT = 16, 1_000, 300
_TAKES_TEXT = {"true", "false", "pwd", "echo", "which"}
_DISCARDS = {("2>&", "1"), (">", "/dev/null"), ("2>", "/dev/null"), ("&>", "/dev/null")}


@dataclass
class Inspection:
    line: str
    """The line to run. All else holds for this one only."""
    read_only: bool = False
    left_out: set[str] = field(default_factory=set)
    """The secrets files that it has been told to pass over."""
    may_show_secrets: bool = False
    """It searches more than could be checked, or names a secrets file in a commit."""


def inspect(line: str, places: Places, *, may_run_git: bool = True) -> Inspection:
    """Reads the disk, and runs ripgrep and git to see what the line would read."""
    if not (script := parse(line)):
        return Inspection(line)
    is_simple = script.operators <= {"&&", "||", "|", ";", "\n"} and len(script.commands) <= _MAX_COMMANDS
    inspector = _Inspector(Inspection(line, is_simple), Bounds(places), may_run_git)
    for command in script.commands:
        inspector.add(command)
    found = inspector.found
    for at, words in reversed(inspector.insertions):
        found.line = f"{found.line[:at]} {shlex.join(words)}{found.line[at:]}"
    found.read_only &= not found.may_show_secrets
    return found


def is_literal(command: Command) -> bool:
    """It runs one program, on arguments that can be read off the line, and redirects to no file."""
    return (
        bool(command.words)
        and not command.assignments
        and not any(word.expands for word in command.words)
        and all((operator, target.text) in _DISCARDS for operator, target in command.redirections)
    )


class _Inspector:
    def __init__(self, found: Inspection, bounds: Bounds, may_run_git: bool) -> None:
        self.found, self._bounds, self._may_run_git = found, bounds, may_run_git
        self.insertions: list[tuple[int, list[str]]] = []
        # Whether a `cd` takes effect depends on the run, so all that follows must be safe either way.
        self._folders = {bounds.root}

    def add(self, command: Command) -> None:
        program = command.words[0].text if command.words else ""
        piped = bool(re.search(r"[^|]\|\s*\Z", self.found.line[max(0, command.start - 80) : command.start]))
        is_search = searches.searches_folders(program, command.words[1:], piped=piped)
        if program == "git":  # What a secrets file once held is known to no mask.
            objects = (
                word.text.partition(":")[2]
                for word in command.words
                if re.match(r"[^-:(]*:[^!^(]", word.text)
            )
            self.found.may_show_secrets |= any(map(is_secret_file, objects))
        try:
            if is_search:
                self._guard_search(command)
            self.found.read_only &= self._only_reads(program, command) and is_literal(command)
        except (OSError, ValueError, RuntimeError, subprocess.SubprocessError):
            # A name that no file can have, a loop of links, or more than can be listed in time.
            self.found.read_only = False
            self.found.may_show_secrets |= is_search

    def _only_reads(self, program: str, command: Command) -> bool:
        words, root = command.words[1:], self._bounds.root
        if program == "cd":
            return self._enter(words)
        if not is_literal(command) or (program != "git" and not self.found.read_only):
            return False
        if program in _TAKES_TEXT:
            return not any(word.globs for word in words) and (
                program != "which" or _is_installed(program, root)
            )
        if not _is_installed(program, root):
            return False
        if program == "git" and [word.text for word in words] != ["--version"]:
            return self._may_run_git and self._guard_git(command)
        for folder in self._folders:
            files = files_read(program, words, folder)
            if files is None or any(
                name.startswith("-") for w in words if w.globs for name in _matches(w, folder)
            ):
                return False
            if not all(
                self._may_read(folder / name) for w in files for name in (w.text, *_matches(w, folder))
            ):
                return False
        return True

    def _enter(self, words: Sequence[Word]) -> bool:
        if len(words) != 1 or len(self._folders) > _MAX_COMMANDS:
            return False
        (word,) = words
        targets = {(folder / os.path.expanduser(word.text)).resolve() for folder in self._folders}
        self._folders |= set(filter(Path.is_dir, targets))
        is_plain = not (word.globs or os.environ.get("CDPATH") or ".." in word.text or word.text[:1] in "-")
        return is_plain and all(map(self._may_read, targets))

    def _guard_search(self, command: Command) -> None:
        program, words = command.words[0].text, command.words[1:]
        targets: set[Path] = set()
        for folder in self._folders:
            files = files_read(program, words, folder) if is_literal(command) else None
            # Where the arguments are not understood, any of them may be a folder to search.
            for word in words if files is None else files:
                name = os.path.expanduser(word.text)[:1_000]
                names = glob.iglob(name if word.globs else glob.escape(name), root_dir=folder)
                targets |= {folder / match for match in islice(names, _MAX_MATCHES)}
            targets |= set() if files else {folder}
        names_found = searches.secrets_in_reach(program, words, targets, self._bounds)
        pairs = pairwise(command.words)
        last = next((a for a, b in pairs if b.text == "--" and a.text != "-e"), command.words[-1])
        self._insert(last, searches.excluding(program, names_found), names_found)

    def _guard_git(self, command: Command) -> bool:
        shown = [secrets_shown(command.words[1:], folder, self._may_read) for folder in self._folders]
        different = {frozenset(names) for names in shown if names}
        if None in shown or len(different) > 1:
            return False
        for names in different:
            self._insert(command.words[-1], [f":(exclude,top,literal){n}" for n in sorted(names)], set(names))
        return True

    def _insert(self, after: Word, words: list[str], left_out: set[str]) -> None:
        if len(left_out) > _MAX_LEFT_OUT:
            self.found.may_show_secrets = True
        else:
            self.insertions.append((after.end, words))
            self.found.left_out |= left_out

    def _may_read(self, path: Path) -> bool:
        real = path.resolve()
        # A remote's address in .git/config may hold a token.
        return not self._bounds.why_ask(str(path), real) and ".git" not in map(str.lower, real.parts)


def _matches(word: Word, folder: Path) -> list[str]:
    """The names that bash will put in the word's place. Raises `ValueError` if that is not certain."""
    if not word.globs:
        return []
    # Python and bash agree on what these simple patterns match.
    if not re.fullmatch(r"[\w./*=-]+", word.text) or re.search(r"(^|/)\.[^/]*\*", word.text):
        raise ValueError(word.text)
    matches = list(islice(glob.iglob(word.text, root_dir=folder), _MAX_MATCHES + 1))
    if len(matches) > _MAX_MATCHES:
        raise ValueError(word.text)
    return matches


def _is_installed(program: str, root: Path) -> bool:
    """With `.venv/bin` or `.` on PATH, the workspace could bring its own `ls`."""
    search_path = os.get_exec_path()
    found = "/" not in program and (shutil.which(program) or (program == "rg" and bundled_ripgrep()))
    if not found or not os.path.isabs(found):
        return False
    folder = os.path.dirname(found)
    before = search_path[: search_path.index(folder)] if folder in search_path else search_path
    is_ours = any(Path(path).resolve().is_relative_to(root) for path in (folder, found))
    return all(map(os.path.isabs, before)) and not is_ours
