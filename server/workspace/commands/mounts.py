"""The file system as a sandboxed command sees it."""

import os
import sys
from collections.abc import Container, Iterator
from contextlib import suppress
from os.path import dirname, exists, isdir, join, realpath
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
# Hidden by name as well: they lie inside a toolchain, or may be links to a folder that is in view.
_CREDENTIALS = """
    .cargo/credentials .cargo/credentials.toml .gem/credentials snap .ssh .aws .gnupg .netrc .kube .docker
    .npmrc .pypirc .git-credentials
"""
_GIT_SETTINGS = (".gitconfig", ".config/git/config")
_SYSTEM_SECRETS = ("/run", "/etc/shadow", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private")
_VARIABLES_NAMING_SECRETS = """
    SSH_AUTH_SOCK GNUPGHOME KUBECONFIG NETRC DOCKER_CONFIG XDG_CONFIG_HOME XDG_RUNTIME_DIR
    AWS_SHARED_CREDENTIALS_FILE GOOGLE_APPLICATION_CREDENTIALS
"""


def mounts(sandbox: Sandbox, scratch: str, readable: list[Path]) -> list[str]:
    """Arguments for bubblewrap. `scratch` holds what stands in for /tmp and the home folder."""
    user = realpath(Path.home())
    writable = {realpath(path) for path in sandbox.writable}
    stand_ins = {"/tmp": join(scratch, "tmp"), user: join(scratch, "home")}
    secrets = [*sandbox.hidden, *_secrets(user)]
    if user == "/" or any(_within(user, folder) for folder in writable):
        del stand_ins[user]
        secrets += Path(user).glob(".*")
    hidden = {realpath(path) for path in secrets if exists(path)} - writable - stand_ins.keys()
    covered = {*hidden, *stand_ins}

    plan = {path: ["--tmpfs", path] if isdir(path) else ["--ro-bind", os.devnull, path] for path in hidden}
    plan |= {path: ["--bind", source, path] for path, source in stand_ins.items()}
    plan |= {path: ["--bind-try", path, path] for path in writable}
    shown: dict[str, list[str]] = {}
    off_limits = [*map(str, sandbox.hidden), realpath(home())]
    resolver = ["/etc/resolv.conf"] if sandbox.network else []
    for tool in (*_toolchains(user), *_on_search_path(covered), *resolver):
        real = realpath(tool)
        if any(_within(real, folder) for folder in off_limits):
            continue
        if real not in stand_ins and _nearest(real, plan) in covered:
            shown[real] = ["--ro-bind", real, real]
        if real != tool and user in stand_ins and _nearest(dirname(tool), plan | shown) == user:
            shown[tool] = ["--symlink", real, tool]
    for path in map(str, (*sandbox.readable, *readable)):
        # A link that the workspace brought along must not bring its target into view.
        if exists(path) and not os.path.islink(path):
            shown[path] = ["--ro-bind", path, path]
    for path in (join(user, name) for name in sandbox.settings):
        # Dot files are often links, which is safe to follow only where no command could have made them.
        if user in stand_ins or realpath(path) == path:
            shown[path] = ["--ro-bind", realpath(path), path]
    covered -= shown.keys()
    plan |= shown

    arguments = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    for path in sorted(plan, key=len):
        if not (path in hidden and path in covered and _nearest(dirname(path), plan) in covered):
            arguments += plan[path]
    return arguments


def _secrets(user: str) -> Iterator[str | Path]:
    yield from (home(), config_file(), *_SYSTEM_SECRETS)
    homes = {user}
    if sys.platform != "win32":
        import pwd

        with suppress(KeyError):  # HOME may point elsewhere, and ssh goes by the account.
            homes.add(pwd.getpwuid(os.getuid()).pw_dir)
    yield from (join(folder, name) for folder in homes for name in _CREDENTIALS.split())
    yield from filter(None, map(os.environ.get, _VARIABLES_NAMING_SECRETS.split()))


def _toolchains(user: str) -> Iterator[str]:
    entries = os.listdir(user) if isdir(user) and user != "/" else []
    for name in entries:
        if not name.startswith(".") and name not in _CREDENTIALS.split() and isdir(path := join(user, name)):
            yield path
    for name in _TOOLCHAINS.split():
        if name.partition("/")[0] in entries and exists(path := join(user, name)):
            yield path
    for name in _GIT_SETTINGS:
        with suppress(OSError):
            if not SECRET_VALUE.search(Path(user, name).read_text(errors="replace")):
                yield join(user, name)


def _on_search_path(covered: set[str]) -> Iterator[str]:
    """Folders on PATH that would be out of sight, each with the installation that it belongs to."""
    for folder in os.get_exec_path():
        if folder not in covered and _nearest(folder, covered) and isdir(folder):
            prefix = dirname(folder)
            is_shared = prefix in covered or prefix.endswith("/.local")
            yield prefix if isdir(join(prefix, "lib")) and not is_shared else folder


def _nearest(path: str, folders: Container[str]) -> str:
    """The innermost of the folders that holds the path; empty if none does."""
    while path and path not in folders:
        path = path.rpartition("/")[0]
    return path


def _within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")
