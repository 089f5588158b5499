"""The shell that commands run in, and the variables that they get."""

import os
import re
import sys
from functools import cache
from pathlib import Path

from ...core import ripgrep
from ...core.errors import NightdeskError
from ...core.programs import find_program

_OURS = re.compile(r"NIGHTDESK_|HONCHO_|(ANTHROPIC|OPENAI|OPENROUTER)_.*(KEY|TOKEN|SECRET|HEADERS)", re.I)
_SECRET_NAME = re.compile(
    r"TOKEN(?!IZER)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|COOKIE|WEBHOOK|ASKPASS|AGENT_INFO|XAUTHORITY"
    r"|(^|_)(KEYS?|PASS|PAT|AUTH|DSN|JWT|SESSION|SOCK)(_|$)|_PWD$",
    re.I,
)
SECRET_VALUE = re.compile(
    r"://[^/\s:@]*:[^/\s@]+@|PRIVATE KEY-----|\b(sk-|gh[pousr]_|github_pat_|glpat-)\S{16}"
)
_SHORTEST_KEY = 12
_UNATTENDED = {
    "TERM": "dumb",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_EDITOR": "true",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",  # Or else `git status` rewrites the user's index.
    "PYTHONUNBUFFERED": "1",
}


def command_environment(*, sandboxed: bool = False) -> dict[str, str]:
    """The user's variables without our keys; in the sandbox, without anything that looks secret."""
    given = dict(os.environ)
    ours = {name for name in given if _OURS.match(name)}
    keys = {given[name] for name in ours if _SECRET_NAME.search(name) and len(given[name]) >= _SHORTEST_KEY}
    # NIGHTDESK_API_KEY is often a copy of a variable that only its provider would know by name.
    kept = {name: value for name, value in given.items() if name not in ours and value not in keys}
    if python_path := given.get("NIGHTDESK_USER_PYTHONPATH"):
        kept["PYTHONPATH"] = python_path
    if sandboxed:
        kept = {name: value for name, value in kept.items() if not _looks_secret(name, value)}
        kept["TMPDIR"] = "/tmp"
    return kept | _UNATTENDED


def reading_variables() -> dict[str, str]:
    """For a read-only command: git leaves the index and submodules' files alone, and nothing downloads."""
    given = os.environ.get("GIT_CONFIG_PARAMETERS", "")
    return {
        "GIT_CONFIG_PARAMETERS": f"{given} 'diff.autoRefreshIndex=false' 'diff.submodule=short'".strip(),
        "GOTOOLCHAIN": "local",
        "RUSTUP_AUTO_INSTALL": "0",
    }


def bundled_ripgrep() -> str:
    """Our own `rg`, where the user has none; else an empty string."""
    return "" if find_program("rg") else ripgrep.executable()


@cache
def _looks_secret(name: str, value: str) -> bool:
    # Git refuses to start if one of its numbered settings is missing.
    is_git_setting = name.startswith("GIT_CONFIG_KEY_")
    return not is_git_setting and bool(_SECRET_NAME.search(name) or SECRET_VALUE.search(value))


@cache
def bash() -> str:
    found = find_program("bash")
    if sys.platform == "win32":  # The bash on PATH there starts WSL, which is another machine.
        beside_git = (folder / "bin" / "bash.exe" for folder in Path(find_program("git")).parents)
        found = next((str(path) for path in beside_git if path.is_absolute() and path.is_file()), "")
    if not found:
        raise NightdeskError("Commands need bash, which was not found. On Windows it comes with Git.")
    return found
