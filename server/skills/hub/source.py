"""What a user may type as a source, and opening it in quarantine."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import unquote

from ...core.errors import NightdeskError
from ...core.git import git
from ...core.text import encodable, one_line
from ...guard.secrets import mask
from ..exchange.transport import Transport, check_ref, is_url, local_path, shown
from ..exchange.trees import TreeEntry, list_commit, list_folder
from ..format import SKILL_FILE

_SHORT = re.compile(r"(?:github\.com/)?([A-Za-z0-9][\w-]*/\w[\w.-]*)((?:/.*)?)")
_PAGE = re.compile(r"(https?://.+?)/-/(?:tree|blob)/(.+)|(https?://[^/]+/[^/]+/[^/]+)/(?:tree|blob)/(.+)")
_ON_GITHUB = re.compile(r"(https://(?:[^/]*@)?github\.com/[^/]+/[^/]+)/(.+)")


class Source(NamedTuple):
    address: str
    """A URL, which may hold credentials, or an absolute path."""
    ref: str = ""
    path: str = ""
    page: str = ""
    """`<ref>/<path>` of a web page. Only the remote can tell where the ref ends."""

    @property
    def folder(self) -> Path | None:
        return None if is_url(self.address) else Path(self.address)

    @property
    def label(self) -> str:
        return encodable(shown(self.address))


class Fetched(NamedTuple):
    source: Source
    revision: str
    entries: dict[str, TreeEntry]


def parse(text: str, base: Path, ref: str = "") -> Source:
    text, ref = text.strip(), ref and check_ref(ref)
    if folder := local_path(_without_skill_file(text), base):
        return Source(str(folder), ref)
    if short := _SHORT.fullmatch(text):
        text = f"https://github.com/{short[1]}{short[2]}"
    if not is_url(text):
        raise NightdeskError(
            f"{one_line(mask(shown(text)))!r} is not a git URL, an owner/repo[/path] or a folder that exists."
        )
    if text.startswith("http"):
        text = re.sub(r"[?#][^@]*$", "", text).rstrip("/")
    if page := _PAGE.fullmatch(text):
        return Source(page[1] or page[3], ref, page=_tidy(page[2] or page[4]))
    if deep := _ON_GITHUB.fullmatch(text):
        return Source(deep[1], ref, _tidy(deep[2]))
    return Source(text, ref)


@contextmanager
def opened(source: Source) -> Iterator[Fetched]:
    """Fetch a source. A folder is read as it is, unless it is a bare repository or a ref is given."""
    if (folder := source.folder) and not source.ref and not Transport(folder).exists():
        if not folder.is_dir():
            raise NightdeskError(f"The folder {folder} is gone.")
        head = git(folder, "rev-parse", "HEAD", check=False) if (folder / ".git").exists() else b""
        yield Fetched(source, head.decode().strip(), list_folder(folder, source.path))
        return
    with TemporaryDirectory(prefix="nightdesk-quarantine-") as scratch:
        quarantine = Transport.at(Path(scratch))
        if source.page:
            source = _split_page(source, quarantine)
        revision = quarantine.fetch(source.address, source.ref or "HEAD", "refs/fetched", "--depth=1")
        if not revision:
            raise NightdeskError(f"{source.ref} is no commit of {source.label}.")
        with quarantine.objects() as objects:
            yield Fetched(source, revision, list_commit(objects, revision, source.path))


def _split_page(source: Source, quarantine: Transport) -> Source:
    refs = quarantine.tips(source.address, "refs/heads/*", "refs/tags/*")
    names = (ref.split("/", 2)[2] for ref in refs)
    fitting = (name for name in names if f"{source.page}/".startswith(f"{name}/"))
    ref = check_ref(max(fitting, key=len, default=source.page.partition("/")[0]))
    return Source(source.address, source.ref or ref, source.page[len(ref) + 1 :])


def _tidy(path: str) -> str:
    return "/".join(part for part in _without_skill_file(unquote(path)).split("/") if part not in ("", "."))


def _without_skill_file(path: str) -> str:
    return re.sub(rf"(^|[/\\]){re.escape(SKILL_FILE)}$", r"\1.", path, flags=re.I)
