"""Tells a git command that only reads, and finds the secrets files that its patches would show."""

import re
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from ...core.shell_syntax import Word
from ...guard.secrets.files import is_secret_file
from .arguments import Arguments, Syntax, split
from .git_settings import ask_git, is_tame, top_folder

_SUMMARY = r"--(stat(=[\d,]+)?|numstat|shortstat|name-only|name-status|summary|no-patch|quiet)|-s"
_PATCH = r"-[pu]|-U\d+|--(patch|unified=\d+|check|word-diff|function-context)|-W"
_LOOK = r"--(oneline|graph|decorate(=\w+)?|no-color|color(=\w+)?|(format|pretty)=((?!%[-+ ]?G).)*)"
_DIFF = rf"{_SUMMARY}|{_PATCH}|-[wbM]|--(no-ext-diff|no-renames|diff-filter=\w+)"
_HISTORY = Syntax(
    rf"{_DIFF}|{_LOOK}|-\d+|-i|--(all|reverse|follow|(no-)?merges|first-parent|abbrev-commit|date=.*)",
    r"-[nSG]|--(max-count|skip|since|until|after|before|author|grep)",
)
_VERBS = {
    "status": Syntax(
        r"-[sbz]+|-u(no|all|normal)?|--(short|branch|long|ignored|porcelain(=v?\d)?|untracked-files(=\w+)?)"
    ),
    "log": _HISTORY,
    "show": _HISTORY,
    "diff": Syntax(rf"{_DIFF}|--(cached|staged|no-color|color(=\w+)?)"),
    "blame": Syntax(r"-[eflnstw]+|--((line-)?porcelain|date=.*)", r"-L"),
    "branch": Syntax(r"-[arv]+|--(all|remotes|show-current|list)"),
    "rev-parse": Syntax(r"--(abbrev-ref|short|verify|show-toplevel|is-inside-work-tree)"),
    "ls-files": Syntax(r"-[cdmo]+|--(cached|deleted|modified|others|exclude-standard)"),
}
_NOTHING_TO_SHOW = re.compile(rb"fatal: (ambiguous argument|bad revision|bad object|your current branch)")
_ROUNDS = 4


def secrets_shown(words: Sequence[Word], folder: Path, may_read: Callable[[Path], bool]) -> set[str] | None:
    """The files to exclude, named from the top of the checkout; None if the command needs a yes even so."""
    words = words[1:] if [word.text for word in words[:1]] == ["--no-pager"] else words
    verb = words[0].text if words else ""
    if (
        verb not in _VERBS
        or any(word.globs for word in words)
        or not (given := split(words[1:], _VERBS[verb]))
    ):
        return None
    names = [word.text for word in given.operands]
    if (verb == "branch" and names) or not all(may_read(folder / name) for name in names):
        return None
    if not is_tame(folder, with_submodules=verb in ("status", "diff", "ls-files")):
        return None
    if verb in ("show", "diff", "blame") and any(":" in name for name in names):
        return (
            set() if verb == "show" and all(_is_readable_blob(n, folder, may_read) for n in names) else None
        )
    # A blob that is named by its hash, or by a tag, has no file name to judge it by.
    if verb in ("show", "diff") and names and not _are_commits(names, folder):
        return None
    if not _shows_content(verb, given):
        return set()
    divider = next((word.start for word in words if word.text == "--"), None)
    if divider is not None:
        names.insert(sum(word.start < divider for word in given.operands), "--")
    options = [option for option in given.options if not re.fullmatch(f"{_SUMMARY}|{_PATCH}|{_LOOK}", option)]
    options += ["--topo-order"] if "--graph" in given.options else []
    listing = [verb, "--name-status", "-z", *([] if verb == "diff" else ["--format="]), *options, *names]
    return _secrets_listed(listing, folder, may_read)


def _shows_content(verb: str, given: Arguments) -> bool:
    return given.has(rf"({_PATCH})\Z") or (verb in ("show", "diff") and not given.has(rf"({_SUMMARY})\Z"))


def _secrets_listed(listing: list[str], folder: Path, may_read: Callable[[Path], bool]) -> set[str] | None:
    """Leaving a file out can bring further commits into `-n 3`, so the list is made until it is clean."""
    top, secrets = top_folder(folder), set[str]()
    for _ in range(_ROUNDS):
        try:
            listed = ask_git(folder, *listing, *(f":(exclude,top,literal){name}" for name in secrets))
        except subprocess.CalledProcessError as error:
            return set() if not (secrets or error.stdout) and _NOTHING_TO_SHOW.search(error.stderr) else None
        names = {name for name in set(listed) if not re.fullmatch(r"\n*([ACDMRTUX]+\d*)?", name)}
        if not (found := {name for name in names if is_secret_file(top / name)}):
            return secrets if all(may_read(top / name) for name in names) else None
        secrets |= found
    return None


def _is_readable_blob(name: str, folder: Path, may_read: Callable[[Path], bool]) -> bool:
    if not (parts := re.fullmatch(r"([\w./~^@-]+):([^:]*)", name)):
        return False
    start = folder if parts[2].startswith(("./", "../")) else top_folder(folder)
    return may_read(start / parts[2]) and _are_commits([parts[1]], folder)


def _are_commits(names: list[str], folder: Path) -> bool:
    """Whether those of the names that git takes for objects stand for commits."""
    pieces = {
        re.sub(r"^\^|\^[!@]$|\^-\d*$", "", piece) for name in names for piece in re.split(r"\.{2,3}", name)
    }
    asked = "".join(f"{piece}^{{}}\n" for piece in pieces if piece)
    answers = ask_git(folder, "cat-file", "--batch-check=%(objecttype)", stdin=asked)[0].splitlines()
    return all(answer == "commit" or answer.endswith(" missing") for answer in answers)
