"""Which remote is meant. The project's repository is only asked for an address."""

import os
import re
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ...core.errors import NightdeskError, Remedy
from ...core.git import git
from ...core.places import Places
from ...core.text import encodable, one_line
from ...guard.secrets import mask
from ..exchange.transport import Transport, check_ref, is_url, local_path, shown

_LISTED = re.compile(r"^(.+?)\t(.+) \((fetch|push)\)(?: \[.*\])?$", re.M)

_OTHER_REMOTE = Remedy(title="Name a Remote", command="skills.sync", ask_for="remote")


class Remote(NamedTuple):
    url: str
    push_url: str
    branch: str

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.branch}"

    @property
    def tracking(self) -> str:
        return f"refs/remotes/team-{sha256(os.fsencode(shown(self.url))).hexdigest()[:8]}/{self.branch}"

    def __str__(self) -> str:
        return encodable(f"branch {self.branch} of {shown(self.push_url)}")


def find_remote(places: Places, relay: Transport, given: str, branch: str) -> Remote:
    """Resolve `given`, which is a remote of the project, a URL or a path; empty for origin."""
    name, base = given or "origin", places.checkout or places.root
    urls = _remotes(base, {}, {}) if places.checkout else {}
    if (name, "fetch") not in urls:
        if not given:
            raise NightdeskError(
                "This project has no remote named origin. Name one, or a git URL: "
                "`nightdesk skills sync REMOTE`.",
                remedy=_OTHER_REMOTE,
            )
        address = given if is_url(given) else _address(given, places.root)
        name = "nightdesk"
        urls = _remotes(relay.git_dir, {"GIT_DIR": str(relay.git_dir)}, {f"remote.{name}.url": address})
    url, push_url = (_address(urls[name, way], base) for way in ("fetch", "push"))
    own = (places.checkout, places.top, places.git_dir, places.store, places.store / ".git")
    if not is_url(bare := unquote(push_url).removeprefix("file://")) and Path(bare).resolve() in own:
        raise NightdeskError(
            f"{bare} is this project itself. Sync needs another repository.", remedy=_OTHER_REMOTE
        )
    return Remote(url, push_url, check_ref(branch))


def _remotes(folder: Path, env: dict[str, str], config: dict[str, str]) -> dict[tuple[str, str], str]:
    """With the user's insteadOf rules applied. Of several push URLs, the first."""
    listed = _LISTED.findall(os.fsdecode(git(folder, "remote", "-v", env=env, config=config)))
    return {(name, way): url for name, url, way in reversed(listed)}


def _address(text: str, base: Path) -> str:
    if is_url(text):
        return text
    if path := local_path(text, base) or local_path(f"{text}.git", base):
        return str(path)
    raise NightdeskError(
        f"{one_line(mask(shown(text)))!r} is not a remote of this project, a git URL "
        "or a folder that exists.",
        remedy=_OTHER_REMOTE,
    )
