"""Keeps secrets files out of `grep -r` and `rg`, by options that are added to the command."""

import os
import re
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...core import ripgrep
from ...core.shell_syntax import Word
from ..files.bounds import Bounds
from .read_only_programs import SEARCHES, files_read

_SECONDS = 10
_GREP_RECURSES = re.compile(r"-[a-zA-Z]*[rRd].*|--(rec|dere|dir).*")
# A glob or a type brings in files that are hidden or ignored.
_RG_WIDENS = re.compile(r"-[^-]*[ugt.].*|--(hidden|no-ignore|unrestricted|i?glob|type|ignore-file).*")


def searches_folders(program: str, words: Sequence[Word], *, piped: bool) -> bool:
    if program == "rg":
        reads_input = piped and files_read(program, words, Path()) == []
        return not reads_input and [word.text for word in words] not in (["--version"], ["--files"])
    return program in SEARCHES and any(_GREP_RECURSES.fullmatch(word.text) for word in words)


def secrets_in_reach(
    program: str, words: Sequence[Word], targets: Iterable[Path], bounds: Bounds
) -> set[str]:
    """The names of the secrets files in the folders that it searches. Raises `SubprocessError` if slow."""
    everything = program != "rg" or any(_RG_WIDENS.fullmatch(word.text) for word in words)
    if not (folders := {str(path.resolve()) for path in targets if path.is_dir()}):
        return set()
    options = ["--no-config", "--files", "--null", "--path-separator=/", *(["-uu"] if everything else [])]
    listing = subprocess.run(
        [ripgrep.executable(), *options, "--glob=!.git", "--", *folders],
        cwd=bounds.root,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_SECONDS,
    )
    paths = os.fsdecode(listing.stdout).split("\0")[:-1]
    is_secret, root = bounds.secret_test(bounds.root), f"{bounds.root.as_posix()}/"
    return {path.rpartition("/")[2] for path in paths if is_secret(path.removeprefix(root))}


def excluding(program: str, names: Iterable[str]) -> list[str]:
    """Options that leave out those files, and .git, whose settings may hold a token. They must come last."""
    patterns = [re.sub(r"[^\w.-]", r"\\\g<0>", name) for name in sorted(names)]
    if program == "rg":
        return ["--no-config", "--iglob=!.git", *(f"--iglob=!{pattern}" for pattern in patterns)]
    return ["--exclude-dir=.git", *(f"--exclude={pattern}" for pattern in patterns)]
