"""The file system as a sandboxed command sees it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from os.path import exists, isdir, join, realpath
from pathlib import Path

from ...core.places import config_file, home
from .environment import SECRET_VALUE
from .sandbox import Sandbox

# Any dot folder of the home folder may hold a credential, so only these are shown.
_TOOLCHAINS = """
    .asdf .bun .cabal .cargo .conda .deno .dotnet .elan .gem .ghcup .gradle/caches .gradle/wrapper .jdks
    .julia .luarocks .m2/repository .m2/wrapper .mix .nix-profile .nuget/packages .nvm .opam .pixi .pub-cache
    .pyenv .rbenv .rustup .rvm .rye .sdkman .stack .venv .venvs .virtualenvs .volta .yarn .local/bin
    .local/lib .local/pipx .local/share/fnm .local/share/mise .local/share/pipx .local/share/pnpm
    .local/share/uv/python .local/share/uv/tools .local/share/virtualenvs .cache/ms-playwright
    .cache/node/corepack .cache/pre-commit .cache/pypoetry/virtualenvs .config/git/ignore
"""
_CREDENTIALS_IN_TOOLCHAINS = (".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", "snap")
_GIT_SETTINGS = (".gitconfig", ".config/git/config")
_SYSTEM_SECRETS = ("/etc/shadow", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private")
_NAMED_BY = ("SSH_AUTH_SOCK", "GNUPGHOME", "KUBECONFIG", "NETRC", "DOCKER_CONFIG", "XDG_CONFIG_HOME")
_NAMED_BY_CLOUDS = ("AWS_SHARED_CREDENTIALS_FILE", "GOOGLE_APPLICATION_CREDENTIALS")


def mounts(sandbox: Sandbox, scratch: str, readable: list[Path]) -> list[str]:
    """Arguments for bubblewrap. `scratch` holds what stands in for /tmp and the home folder."""
    user = realpath(Path.home())
    writable = [realpath(path) for path in sandbox.writable]
    stand_ins = {"/tmp": join(scratch, "tmp"), user: join(scratch, "home")}
    secrets = [
        *sandbox.hidden,
        *(home(), config_file(), "/run", *_SYSTEM_SECRETS),
        *(join(user, name) for name in _CREDENTIALS_IN_TOOLCHAINS),
        *filter(None, map(os.environ.get, _NAMED_BY + _NAMED_BY_CLOUDS)),
    ]
    if user == "/" or any(_within(user, folder) for folder in writable):
        del stand_ins[user]
        secrets += Path(user).glob(".*")
    hidden = [realpath(path) for path in secrets if exists(path)]
    tools = [*_toolchains(user), *_on_search_path([*stand_ins, *map(str, sandbox.hidden), "/run"])]
    if sandbox.network:
        tools.append(realpath("/etc/resolv.conf"))

    plan = {path: ["--bind", source, path] for path, source in stand_ins.items()}
    for path in tools:
        if not any(_within(path, folder) for folder in writable):
            plan[path] = ["--ro-bind-try", path, path]
    for path in hidden:
        plan[path] = ["--tmpfs", path] if isdir(path) else ["--ro-bind", os.devnull, path]
    plan |= {path: ["--bind-try", path, path] for path in writable}
    for path in map(str, (*sandbox.readable, *readable)):
        # A link that the workspace brought along must not bring its target into view.
        if exists(path) and not os.path.islink(path):
            plan[path] = ["--ro-bind", path, path]

    arguments = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    for path in sorted(plan, key=len):
        above = max(
            (folder for folder in plan if folder != path and _within(path, folder)), key=len, default=""
        )
        already_hidden = path in hidden and (above in stand_ins or above in hidden) and above not in writable
        if not already_hidden or plan[path][1:] == [path, path]:
            arguments += plan[path]
    return arguments


def _toolchains(user: str) -> Iterator[str]:
    entries = os.listdir(user) if isdir(user) and user != "/" else []
    for name in entries:
        if not name.startswith(".") and isdir(path := join(user, name)) and not os.path.islink(path):
            yield path
    for name in _TOOLCHAINS.split():
        if name.partition("/")[0] in entries and exists(path := join(user, name)):
            yield path
    for name in _GIT_SETTINGS:
        with suppress(OSError):
            if not SECRET_VALUE.search(Path(user, name).read_text(errors="replace")):
                yield join(user, name)


def _on_search_path(covered: list[str]) -> Iterator[str]:
    """Folders on PATH that would be out of sight, each with the installation that it belongs to."""
    for folder in os.get_exec_path():
        if folder not in covered and any(_within(folder, cover) for cover in covered) and isdir(folder):
            prefix = os.path.dirname(folder)
            is_installation = (
                isdir(join(prefix, "lib")) and prefix not in covered and ".local" not in prefix[-6:]
            )
            yield prefix if is_installation else folder


def _within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")
