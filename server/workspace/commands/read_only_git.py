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
    "log": _HISTORY._replace(valued=f"{_HISTORY.valued}|-L"),
    "show": _HISTORY,
    "diff": Syntax(rf"{_DIFF}|--(cached|staged|no-color|color(=\w+)?)"),
    "blame": Syntax(r"-[eflnstw]+|--((line-)?porcelain|date=.*)", r"-L"),
    "branch": Syntax(r"-[arv]+|--(all|remotes|show-current|list)"),
    "grep": Syntax(
        r"-[EFGHILPWchilnopqvw]+|-\d+|--(cached|line-number|ignore-case|count|name-only|files-with-matches"
        r"|fixed-strings|extended-regexp|word-regexp|heading|break|full-name|no-color|color(=\w+)?|and|or|not)",
        r"-[eABCm]|--(max-count|max-depth|(after-|before-)?context)",
    ),
    "ls-tree": Syntax(r"-[dlrt]+|--(name-only|full-name|long)"),
    "merge-base": Syntax(r"--(all|is-ancestor|fork-point)"),
    "rev-list": Syntax(r"-\d+|--(all|count|left-right|(no-)?merges|first-parent)", r"-n|--(max-count|since)"),
    "shortlog": Syntax(r"-[ens]+|--(all|(no-)?merges)", r"--(since|until)"),
    "describe": Syntax(r"--(tags|always|long|abbrev=\d+)"),
    "tag": Syntax(r"-l|--(list|sort=[\w:-]+)"),
    "rev-parse": Syntax(r"--(abbrev-ref|short|verify|show-toplevel|is-inside-work-tree)"),
    "ls-files": Syntax(r"-[cdmo]+|--(cached|deleted|modified|others|exclude-standard)"),
}
_NOTHING_TO_SHOW = re.compile(rb"fatal: (ambiguous argument|bad revision|bad object|your current branch)")
_ROUNDS = 4


def secrets_shown(words: Sequence[Word], folder: Path, may_read: Callable[[Path], bool]) -> set[str] | None:
    """The files to exclude, named from the top of the checkout; None if the command needs a yes even so."""
    while len(words) > 1 and words[0].text in ("--no-pager", "-C"):
        if words[0].text == "-C" and (words[1].globs or not may_read(folder := folder / words[1].text)):
            return None
        words = words[2 if words[0].text == "-C" else 1 :]
    verb = words[0].text if words else ""
    if (
        verb not in _VERBS
        or any(word.globs for word in words)
        or not (given := split(words[1:], _VERBS[verb]))
    ):
        return None
    if verb == "grep" and not given.has("-e"):
        if not given.operands or any(w.text == "--" for w in words if w.start < given.operands[0].start):
            return None
        del given.operands[0]  # The pattern.
    names = [word.text for word in given.operands]
    followed = [
        option[at + 1 :]
        for option in given.options
        if verb == "log" and option.startswith("-L")
        for at, letter in enumerate(option)
        if letter == ":"
    ]
    if (verb in ("branch", "tag") and names) or not all(may_read(folder / name) for name in names + followed):
        return None
    if not is_tame(folder, with_submodules=verb in ("status", "diff", "ls-files")):
        return None
    if verb in ("show", "diff", "blame", "grep") and any(":" in name for name in names):
        return (
            set() if verb == "show" and all(_is_readable_blob(n, folder, may_read) for n in names) else None
        )
    # A blob that is named by its hash, or by a tag, has no file name to judge it by.
    if verb in ("show", "diff", "grep") and names and not _are_commits(names, folder):
        return None
    if followed or not (verb == "grep" or _shows_content(verb, given)):
        return set()
    divider = next((word.start for word in words if word.text == "--"), None)
    if divider is not None:
        names.insert(sum(word.start < divider for word in given.operands), "--")
    if verb == "grep":
        return _secrets_listed(
            ["grep", "-lz", "--full-name", *({"--cached"} & {*given.options}), "-e", "", *names],
            folder,
            may_read,
        )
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
            if error.returncode == 1 and listing[0] == "grep":  # No file is left.
                return secrets
            return set() if not (secrets or error.stdout) and _NOTHING_TO_SHOW.search(error.stderr) else None
        names = {name for name in set(listed) if not re.fullmatch(r"\n*([ACDMRTUX]+\d*)?", name)}
        if listing[0] == "grep":  # In a commit, a file is named as in `HEAD:a.py`.
            names = {name.partition(":")[2] if name.partition(":")[0] in listing else name for name in names}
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
