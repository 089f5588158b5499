"""Reaching a git remote, always from a bare repository of our own making."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from ...core.errors import NightdeskError
from ...core.git import GitError, git
from ...core.text import one_line
from ...guard.secrets import mask
from ..store.repository import Repository

_PROTOCOLS = ("https", "http", "ssh", "git", "file")
_SECONDS = 300
# The second form is a password with a bare slash in it.
_LOGIN = re.compile(r"(?<=://)(?:[^/]*|[^/:@]*:(?!\d+/)[^@]*)@")
_URL = re.compile(rf"(?:{'|'.join(_PROTOCOLS)})://(?!-)\S.*")
_SCP = re.compile(r"(?:\w[\w.-]*@)?\w[\w.-]+:(?![:-]|//)[^@/]*(?:/.*)?")
_BAD_REF = re.compile(r"^[-+/.]|[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|[/.]$|\.lock$")


class Transport(Repository):
    @classmethod
    def at(cls, folder: Path) -> "Transport":
        repository = cls(folder)
        repository.prepare_bare()
        return repository

    def tips(self, url: str, *patterns: str, exact: bool = False) -> dict[str, str]:
        lines = self._reach(url, exact, "ls-remote", [], patterns).decode(errors="replace").splitlines()
        return {ref: commit for commit, _, ref in (line.partition("\t") for line in lines)}

    def fetch(self, url: str, ref: str, into: str, *options: str, exact: bool = False) -> str:
        quiet = ["-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"]
        self._reach(url, exact, "fetch", [*quiet, *options], (f"+{ref}:{into}",))
        return self.resolve(into)

    def push(self, url: str, commit: str, ref: str) -> None:
        self._reach(url, True, "push", ["-q", "--no-follow-tags", "--no-verify"], (f"{commit}:{ref}",))

    def _reach(self, url: str, exact: bool, command: str, options: list[str], refs: tuple[str, ...]) -> bytes:
        """The URL goes by the environment, out of `ps`. An `exact` one is past the user's insteadOf rules."""
        config = {"remote.nightdesk.url": url}
        if exact:
            config = {"remote.nightdesk.url": "nightdesk-exact:", f"url.{url}.insteadOf": "nightdesk-exact:"}
        try:
            return git(
                self.git_dir,
                command,
                *options,
                "nightdesk",
                *refs,
                env={"GIT_DIR": str(self.git_dir)},
                config=config,
                protocols=":".join(_PROTOCOLS),
                timeout=_SECONDS,
            )
        except GitError as error:
            said = re.sub(r"^hint:.*|^(fatal|error): ", "", error.said or str(error), flags=re.M)
            for login in _LOGIN.findall(url) if url.startswith("http") else ():
                for part in (part for part in login[:-1].split(":", 1) if len(part) > 3):
                    said = said.replace(part, "***").replace(unquote(part), "***")
            cause = one_line(mask(_LOGIN.sub("", said)), 400).rstrip(".")
            verb = "push to" if command == "push" else "read"
            raise NightdeskError(f"Cannot {verb} {shown(url)}: {cause}.") from None


def is_url(address: str) -> bool:
    return address.isprintable() and bool(_URL.fullmatch(address) or _SCP.fullmatch(address))


def local_path(address: str, base: Path) -> Path | None:
    """The folder that `address` names, if it is one."""
    path = base / os.path.expanduser(address)
    return path.resolve() if address and os.path.isdir(path) else None


def shown(url: str) -> str:
    """A URL without its credentials. An ssh user is part of the address; an http one may be a token."""

    def user(login: re.Match[str]) -> str:
        return login[0] if url.startswith("ssh://") and ":" not in login[0] else ""

    bare = _LOGIN.sub(user, url, count=1).partition("?")[0] if "://" in url else url
    return re.sub(r"^[^/@:]*:[^/@]*@", "", bare)


def check_ref(name: str) -> str:
    if not name or _BAD_REF.search(name):
        raise NightdeskError(f"{one_line(name)!r} cannot name a branch, tag or commit.")
    return name
