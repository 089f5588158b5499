"""Gets a yes for a command where it needs one, and settles what it may reach."""

import asyncio
import os
import re
from dataclasses import dataclass, field, replace
from typing import Literal

from ...core.errors import RejectedError
from ...core.ports import Approval
from ...core.shell_syntax import parse
from ...core.text import one_line
from ...workspace.commands import Commands, Finished, NoSandboxError, Sandbox
from ...workspace.commands.environment import command_environment, reading_variables
from ...workspace.commands.packages import installs_packages, package_settings
from ...workspace.commands.read_only import Inspection, inspect
from ..approval import AskedCommand, NetworkCommand, ReadOnlyCommand, UnsandboxedCommand
from ..tool import Call

Access = Literal["network", "unsandboxed"]

_WHERE_CODE_COMES_FROM = ("PATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "BASH_ENV")
_BLOCKED_WRITE = re.compile(r"Read-only file system|EROFS|resource busy|could not write config|^bwrap:", re.M)
_HOME_FOLDER = re.compile(r"(?<![\w/])(~/|\$\{?HOME\b|(/home/[^/\s]+|/root)/\.\w)")
_BLOCKED_NETWORK = re.compile(
    r"unreachable|resolve host|name resolution|getaddrinfo|not known|EAI_AGAIN|ECONNREFUSED|ENETUNREACH"
    r"|dial tcp|Connection refused|(Failed to|Couldn't|Could not) connect",
    re.I,
)


@dataclass
class Permit:
    """How a command is to run."""

    inspection: Inspection
    sandbox: Sandbox | None = None
    env: dict[str, str] = field(default_factory=dict)

    def notes(self, line: str, finished: Finished | None) -> list[str]:
        """What the model should know of the limits that `line` ran under."""
        names = one_line(", ".join(sorted(self.inspection.left_out)), 200)
        return [
            f"Secrets files are left out: {names}." if names else "",
            _sandbox_note(self.sandbox, line, finished) if self.sandbox and finished else "",
        ]


async def authorise(
    commands: Commands, line: str, access: Access | None, background: bool, call: Call
) -> Permit:
    """Raises `RejectedError` if the command may not run. `access` matters only in the sandbox."""
    sandbox, problem = await _sandbox(commands, call)
    is_calm = not sandbox or _nothing_can_interfere(commands, sandbox, call)
    found = await asyncio.to_thread(inspect, line, commands.places, may_run_git=is_calm)
    permit, request = Permit(found, sandbox), _question(Approval, line)
    if found.read_only and not (sandbox and access == "unsandboxed"):
        request, permit.env = _question(ReadOnlyCommand, line), reading_variables()
        # That saves the sandbox's start-up time. But sandboxed work could have planted a git setting.
        if is_calm and not background and call.role.name == "agent" and "git" not in re.sub(r"\W", "", line):
            permit.sandbox = None
    elif problem:
        request = _question(AskedCommand, line, " without a sandbox", f"Mode auto has to ask. {problem}")
    elif sandbox and access == "unsandboxed":
        permit.sandbox = None
        request = _question(UnsandboxedCommand, line, " outside the sandbox", "It gets all your rights.")
    elif sandbox and found.may_show_secrets:
        request = _question(AskedCommand, line, "", "Secrets files cannot be kept out of what it shows.")
    elif sandbox and (access or installs_packages(line)):
        return await _with_network(permit, sandbox, line, call, required=bool(access))
    await call.approve(request)
    if type(request) is Approval and not sandbox:  # The mode may have become auto while the question waited.
        permit.sandbox, problem = await _sandbox(commands, call)
        if problem:
            return await authorise(commands, line, access, background, call)
    return permit


async def _with_network(permit: Permit, sandbox: Sandbox, line: str, call: Call, *, required: bool) -> Permit:
    settings = await asyncio.to_thread(package_settings, line)
    usual = command_environment(sandboxed=True)
    extra = {name: value for name, value in settings.variables.items() if name not in usual}
    given, unused = ", ".join([*map(_from_home, settings.files), *extra]), map(_from_home, settings.unused)
    if sandbox.network and not given:
        await call.approve(_question(Approval, line))
        return permit
    detail = "It stays in the sandbox, and can reach any host, your localhost included."
    detail += f" It can read your settings, with any token in them: {given}." if given else ""
    detail += f" These settings do not apply: {', '.join(unused)}." if settings.unused else ""
    try:
        await call.approve(_question(NetworkCommand, line, " with the network", detail))
    except RejectedError as error:
        # With nobody to ask, an install from local files still works.
        if required or error.by_user or call.mode != "auto":
            raise
        return permit
    wider = replace(sandbox, network=True, settings=tuple(settings.files))
    return Permit(permit.inspection, wider, extra)


def _from_home(name: str) -> str:
    return f"~/{name}"


def _question(kind: type[Approval], line: str, how: str = "", detail: str = "") -> Approval:
    if one_line(line, 200) != line:
        detail = f"{line}\n\n{detail}".rstrip()
    return kind(kind="command", title=f"Run {one_line(line, 200)}{how}?", subject=line, detail=detail)


async def _sandbox(commands: Commands, call: Call) -> tuple[Sandbox | None, str]:
    """The sandbox that the mode calls for, or why there is none."""
    try:
        return await asyncio.to_thread(commands.sandbox) if call.mode == "auto" else None, ""
    except NoSandboxError as error:
        return None, str(error)


def _nothing_can_interfere(commands: Commands, sandbox: Sandbox, call: Call) -> bool:
    """Not if sandboxed work could swap a link meanwhile, or could have planted a program."""
    # An empty or relative entry means the workspace.
    sources = (
        os.path.join(commands.places.root, entry, "")
        for name in _WHERE_CODE_COMES_FROM
        if (entries := os.environ.get(name))
        for entry in entries.split(":")
    )
    writable = tuple(os.path.join(path, "") for path in sandbox.writable)
    planted = any(source.startswith(writable) for source in sources)
    return call.role.name == "agent" and commands.idle and not planted


def _sandbox_note(sandbox: Sandbox, line: str, finished: Finished) -> str:
    leave = 'To ask the user to run it outside, repeat it with access "unsandboxed".'
    if _BLOCKED_WRITE.search(finished.output):
        return (
            "The sandbox allows writes only in the workspace, /tmp and the user's sandbox.writable folders, "
            "and not to .nightdesk or git's hooks and config. The rest of .git is writable only for a "
            f"foreground command that itself runs git. {leave}"
        )
    if not sandbox.network and _BLOCKED_NETWORK.search(finished.output):
        return (
            "The sandbox has no network, as sandbox.network is off, and a localhost of its own. "
            'To ask the user for it, repeat the command with access "network".'
        )
    if _HOME_FOLDER.search(line + finished.output if finished.status else line):
        return (
            "The sandbox's home folder is temporary: the user's dot files are hidden, and writes do not "
            f"last. {leave}"
        )
    if "&" in line and (script := parse(line)) and "&" in script.operators:
        return "In the sandbox, what a command starts with & ends with it. Use background to keep it running."
    return ""
