"""The few commands that need no yes: they only read, only in the workspace, and no secrets file."""

import glob
import os
import re
import shutil
from itertools import islice
from pathlib import Path

from ...core.places import Places
from ...core.shell_syntax import Command, Word, parse
from ..files.bounds import Bounds
from .read_only_git import git_only_reads

_MAX_COMMANDS, _MAX_MATCHES = 16, 1_000
_TAKES_TEXT = {"true", "false", "pwd", "echo"}
_OPTIONS = {
    "ls": r"-[1aACdFhilnprRsStU]+|--color=\w+",
    "cat": r"-[AbEnsTv]+",
    "head": r"-[nc]?\d*",
    "tail": r"-[nc]?\+?\d*",
    "wc": r"-[clmwL]+",
    "grep": r"-[ceEFhHiIlLnoqsvwx]+|-[ABCm]\d*|--color=\w+",
    "whoami": r"(?!)",
    "uname": r"-[amrs]+",
}
_DISCARDS = {("2>&", "1"), (">", "/dev/null"), ("2>", "/dev/null"), ("&>", "/dev/null")}


def is_read_only(line: str, places: Places) -> bool:
    """Reads the disk, and may run git to see its settings."""
    script = parse(line)
    if not script or script.operators - {"&&", "||", "|", ";", "\n"} or len(script.commands) > _MAX_COMMANDS:
        return False
    root, bounds = places.root, Bounds(places)
    # Whether a `cd` takes effect depends on the run, so all that follows must be safe either way.
    folders = {root}
    try:
        for command in script.commands:
            if not is_literal(command):
                return False
            program, *arguments = command.words
            if program.text == "cd":
                targets = {(folder / word.text).resolve() for folder in folders for word in arguments}
                if not _is_plain_cd(arguments) or not all(path.is_relative_to(root) for path in targets):
                    return False
                folders |= targets
            elif len(folders) > _MAX_COMMANDS or not all(
                _only_reads(program.text, arguments, folder, bounds) for folder in folders
            ):
                return False
    except (OSError, ValueError, RuntimeError):  # A name that no file can have, or a loop of links.
        return False
    return True


def is_literal(command: Command) -> bool:
    """It runs one program, on arguments that can be read off the line, and redirects to no file."""
    return (
        bool(command.words)
        and not command.assignments
        and not any(word.expands for word in command.words)
        and all((operator, target.text) in _DISCARDS for operator, target in command.redirections)
    )


def _is_plain_cd(arguments: list[Word]) -> bool:
    if len(arguments) != 1 or arguments[0].globs or os.environ.get("CDPATH"):
        return False
    return ".." not in arguments[0].text and not arguments[0].text.startswith("-")


def _only_reads(program: str, arguments: list[Word], folder: Path, bounds: Bounds) -> bool:
    if program in _TAKES_TEXT:
        return not any(word.globs for word in arguments)
    if (program != "git" and program not in _OPTIONS) or not _is_installed(program, bounds.root):
        return False
    values: list[str] = []
    for word in arguments:
        if not word.globs:
            values.append(word.text)
            continue
        # Python and bash agree on what these simple patterns match.
        if not re.fullmatch(r"[\w./*-]+", word.text) or re.search(r"(^|/)\.[^/]*\*", word.text):
            return False
        matches = list(islice(glob.iglob(word.text, root_dir=folder), _MAX_MATCHES + 1))
        if len(matches) > _MAX_MATCHES:
            return False
        values += [word.text, *matches]
    # An option is checked as a path too, as it may turn out to be one.
    if not all(_may_read(folder / value, bounds) for value in values):
        return False
    if program == "git":
        return not any(word.globs for word in arguments) and git_only_reads(values, folder, bounds.root)
    return all(re.fullmatch(_OPTIONS[program], value) for value in values if value.startswith("-"))


def _is_installed(program: str, root: Path) -> bool:
    """With `.venv/bin` or `.` on PATH, the workspace could bring its own `ls`."""
    search_path = os.get_exec_path()
    if not (found := shutil.which(program)) or not os.path.isabs(found):
        return False
    before = (
        search_path[: search_path.index(folder)]
        if (folder := os.path.dirname(found)) in search_path
        else search_path
    )
    return all(map(os.path.isabs, before)) and not Path(folder).resolve().is_relative_to(root)


def _may_read(path: Path, bounds: Bounds) -> bool:
    real = path.resolve()
    # A remote's address in .git/config may hold a token.
    return not bounds.why_ask(str(path), real) and ".git" not in real.parts
