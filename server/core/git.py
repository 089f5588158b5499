"""The one way to run git. Nothing that a repository or its settings name gets run."""

import os
import subprocess
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import IO

from .errors import NightdeskError
from .programs import find_program
from .text import one_line

_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.autocrlf": "false",
    "core.safecrlf": "false",
    "core.attributesFile": os.devnull,
    "core.quotePath": "false",
    "commit.gpgSign": "false",
    "tag.gpgSign": "false",
    "push.gpgSign": "false",
    "log.showSignature": "false",
    "i18n.logOutputEncoding": "UTF-8",
    "color.ui": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "submodule.recurse": "false",
}
# These never read or write a work tree's files, so they need not pay for the look-up of filters.
_UNFILTERED = frozenset(
    (
        *("cat-file", "config", "diff-tree", "fast-import", "for-each-ref", "index-pack", "init", "log"),
        *("ls-tree", "merge-base", "pack-objects", "repack", "rev-list", "rev-parse", "unpack-objects"),
        *("fetch", "ls-remote", "push", "remote", "update-ref"),
    )
)
# How to reach a remote is the user's own choice, unlike variables that point git at another repository.
_KEPT = ("GIT_SSH", "GIT_SSL_", "GIT_ASKPASS", "GIT_EXEC_PATH")


class GitError(NightdeskError):
    said = ""
    """What git printed, if it ran to its end."""


def git(
    folder: Path,
    command: str,
    *arguments: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    config: Mapping[str, str] | None = None,
    protocols: str = "",
    check: bool = True,
    timeout: float = 120,
) -> bytes:
    """Run `git command` in `folder` and give its output; without `check`, a failure gives no output.

    No remote can be reached unless `protocols` names its kind, as in "file:https:ssh". Allow that only in a
    repository of our own making, since a repository's settings choose the programs that reach a remote.
    """
    settings = dict(config or {}) | _SETTINGS
    if command not in _UNFILTERED:
        keys = git(folder, "config", "-z", "--name-only", "--get-regexp", r"^filter\.", env=env, check=False)
        for driver in {key.rpartition(".")[0] for key in os.fsdecode(keys).split("\0") if key}:
            settings |= {f"{driver}.{step}": "" for step in ("clean", "smudge", "process", "required")}
    try:
        done = subprocess.run(
            [_program(), "-C", folder, command, *arguments],
            input=stdin,
            capture_output=True,
            env=_environment(settings, protocols) | dict(env or {}),
            timeout=timeout,
        )
    except subprocess.TimeoutExpired as error:
        raise GitError(f"git {command} in {folder} did not end within {timeout:g} seconds.") from error
    if done.returncode and check:
        said = done.stderr.decode(errors="replace")
        cause = one_line(said, 400).rstrip(".") or f"status {done.returncode}"
        failure = GitError(f"git {command} failed in {folder}: {cause}.")
        failure.said = said
        raise failure
    return b"" if done.returncode else done.stdout


class ObjectReader(ExitStack):
    """Reads a repository's objects by their ids, without a process for each. Use it in a `with` block."""

    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        super().__init__()
        self._folder, self._env = folder, _environment(_SETTINGS, "") | dict(env)
        self._processes: dict[str, subprocess.Popen[bytes]] = {}

    def size(self, name: str) -> int:
        return self._ask("--batch-check", name)[0]

    def read(self, name: str) -> bytes:
        size, output = self._ask("--batch", name)
        return output.read(size + 1)[:size]

    def _ask(self, mode: str, name: str) -> tuple[int, IO[bytes]]:
        if mode not in self._processes:
            command, pipe = [_program(), "-C", str(self._folder), "cat-file", mode], subprocess.PIPE
            started = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=self._env
            )
            self._processes[mode] = self.enter_context(started)
        process = self._processes[mode]
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            os.write(process.stdin.fileno(), f"{name}\n".encode())
        if len(header := process.stdout.readline().split()) != 3:
            raise GitError(f"git cannot read the object {name} in {self._folder}.")
        return int(header[2]), process.stdout


@cache
def _program() -> str:
    if found := find_program("git"):
        return found
    raise GitError("Nightdesk needs git, which is not on PATH. Install it from https://git-scm.com.")


def _environment(settings: Mapping[str, str], protocols: str) -> dict[str, str]:
    env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(_KEPT)}
    for number, (key, value) in enumerate(settings.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env | {
        "GIT_CONFIG_COUNT": str(len(settings)),
        "GIT_ALLOW_PROTOCOL": protocols or "none",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_LITERAL_PATHSPECS": "1",
        "GIT_NO_REPLACE_OBJECTS": "1",
        "LC_ALL": "C",
    }
