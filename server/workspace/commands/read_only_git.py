"""Even `git status` runs programs if the repository's settings say so, and those came with the workspace."""

import os
import re
import subprocess
from pathlib import Path

from ...guard.secrets.files import is_secret_file
from .environment import command_environment

_SUMMARY = r"--(stat|numstat|shortstat|no-color|color=\w+)|--"
_OPTIONS = {
    "status": r"-[sbz]+|-u(no|all|normal)?|--(short|branch|long|ignored|porcelain(=v?\d)?"
    r"|untracked-files(=\w+)?)|--",
    "log": rf"{_SUMMARY}|-n?\d*|--(oneline|graph|all|decorate|reverse|follow|no-merges|first-parent|name-only"
    r"|name-status|(max-count|since|until|author|grep|date)=.*|(format|pretty)=((?!%[-+ ]?G).)*)",
    "diff": rf"{_SUMMARY}|-w|-U\d+|--(cached|staged|check|no-ext-diff)",
    "branch": r"-[arv]+|--(all|remotes|show-current|list)",
    "rev-parse": r"--(abbrev-ref|short|verify|show-toplevel|is-inside-work-tree)",
    "ls-files": r"-[cdmo]+|--(cached|deleted|modified|others|exclude-standard)|--",
}
_HARMLESS_SETTING = re.compile(
    r"core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks"
    r"|autocrlf|eol|safecrlf|quotepath|longpaths|editor|hookspath|sshcommand|sparsecheckout\w*|untrackedcache)"
    r"|remote\..*\.(url|pushurl|fetch|push|tagopt|prune|gh-resolved)|submodule\.(.*\.)?(url|active)"
    r"|lfs\.(repositoryformatversion|.*\.access)|extensions\.(worktreeconfig|objectformat|refstorage)"
    r"|(branch|user|pull|push|fetch|rebase|commit|tag|init|gc|color|advice|rerere|maintenance|alias)\..*"
)
_MAX_SUBMODULE_DEPTH = 3


def leaving_the_index_alone() -> dict[str, str]:
    """Variables under which `git diff`, which ignores GIT_OPTIONAL_LOCKS, does not rewrite the index."""
    given = os.environ.get("GIT_CONFIG_PARAMETERS", "")
    return {"GIT_CONFIG_PARAMETERS": f"{given} 'diff.autoRefreshIndex=false'".strip()}


def git_only_reads(arguments: list[str], folder: Path, root: Path) -> bool:
    verb, *rest = (arguments[1:] if arguments[:1] == ["--no-pager"] else arguments) or [""]
    names = [argument for argument in rest if not argument.startswith("-")]
    if verb not in _OPTIONS or (verb == "branch" and names):
        return False
    if not all(re.fullmatch(_OPTIONS[verb], argument) for argument in rest if argument.startswith("-")):
        return False
    try:
        if not _is_tame(folder, with_submodules=verb in ("status", "diff", "ls-files")):
            return False
        return verb != "diff" or _shows_only_readable_files(rest, folder, root)
    except subprocess.SubprocessError:
        return False


def _is_tame(folder: Path, *, with_submodules: bool, depth: int = 0) -> bool:
    listing = _git(folder, "config", "--list", "--name-only", "--show-scope", "-z")
    for scope, name in zip(listing[::2], listing[1::2], strict=False):
        own_folder = depth and name == "core.worktree" and _top(folder) == folder.resolve()
        if scope not in ("system", "global", "command") and not (
            _HARMLESS_SETTING.fullmatch(name) or own_folder
        ):
            return False
    if not with_submodules or "local" not in listing[::2]:
        return True
    entries = _git(folder, "ls-files", "--stage", "-z", "--", ":/")
    submodules = (folder / entry.partition("\t")[2] for entry in entries if entry.startswith("160000"))
    return all(
        depth < _MAX_SUBMODULE_DEPTH and _is_tame(path, with_submodules=True, depth=depth + 1)
        for path in submodules
        if (path / ".git").exists()
    )


def _shows_only_readable_files(arguments: list[str], folder: Path, root: Path) -> bool:
    # A blob, named by its hash or as `commit:path`, has no file name to judge it by.
    if any(re.search(r":|^[0-9a-fA-F]{4,}\b(?!\.\w)", argument) for argument in arguments):
        return False
    top = _top(folder)
    names = _git(folder, "diff", "--name-only", "--no-renames", "-z", *arguments)
    return all((top / name).is_relative_to(root) and not is_secret_file(top / name) for name in names if name)


def _top(folder: Path) -> Path:
    return Path(_git(folder, "rev-parse", "--show-toplevel")[0].rstrip("\n")).resolve()


def _git(folder: Path, *arguments: str) -> list[str]:
    done = subprocess.run(
        ["git", *arguments],
        cwd=folder,
        env=command_environment() | leaving_the_index_alone(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
        timeout=5,
    )
    return os.fsdecode(done.stdout).split("\0")
