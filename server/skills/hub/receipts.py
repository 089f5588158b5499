"""Where an installed skill came from. A receipt is shared with the store, so it is not trusted either."""

import os
from hashlib import sha1
from pathlib import Path
from typing import Annotated

import msgspec

from ...core.errors import NightdeskError
from ...core.files import write_in_home
from ...core.text import encodable
from ...core.versions import Versioned, refuse_newer, version_of
from ...guard.scanner.scan import MAX_FILES
from ..exchange.transport import check_ref, is_url
from ..exchange.trees import content_hash
from ..layout import marker
from ..store import Draft, File, Store
from ..store.merging import Files
from .source import Fetched, Source

_VERSION = 1
_Hex = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]*\Z")]


class Receipt(Versioned, omit_defaults=True):
    source: str
    revision: _Hex
    sha256: _Hex
    files: Annotated[list[tuple[_Hex, str]], msgspec.Meta(max_length=MAX_FILES)]
    """The git id of each file as the source has it: the base of the next update's merge."""
    ref: str = ""
    path: str = ""
    local: _Hex = ""
    """Names the private file that holds a source's path on the installer's machine."""

    def __str__(self) -> str:
        place = f"{self.source} ({self.path})" if self.path else self.source
        return f"{place}{f' at {self.revision}' if self.revision else ''}, sha256 {self.sha256}"


def issue(fetched: Fetched, path: str, files: Files, local: str = "") -> Receipt:
    source = fetched.source
    label = source.label
    if source.folder or label.startswith(f"file://{Path.home().as_posix()}/"):
        label, local = f"the local folder {Path(label).name}", local or os.urandom(8).hex()
    ids = [(_git_id(file), name) for name, file in files.items()]
    return Receipt(
        _VERSION, label, fetched.revision, content_hash(files), ids, source.ref, encodable(path), local
    )


def read(store: Store, name: str) -> Receipt | None:
    if not (file := store.worktree.read(path := marker(name, "hub"))):
        return None
    data = file.data.removeprefix(b"\xef\xbb\xbf")
    try:
        refuse_newer(version_of(data), _VERSION, path, "use it")
        return msgspec.json.decode(data, type=Receipt)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise NightdeskError(f"{path} does not say where the skill came from: {error}.") from error


def write(draft: Draft, name: str, receipt: Receipt, unmerged: Files) -> None:
    """Store a receipt, and as `unmerged` the source's files that no commit would otherwise hold."""
    draft.write(marker(name, "hub"), msgspec.json.format(msgspec.json.encode(receipt)).decode() + "\n")
    for path in draft.paths(marker(name, "base")):
        draft.put(path, None)
    for path, file in unmerged.items():
        draft.put(f"{marker(name, 'base')}/{path}", File(file.data))


def keep_local_path(home: Path, receipt: Receipt, source: Source) -> None:
    if receipt.local:
        write_in_home(home, _local_file(home, receipt), os.fsencode(source.address))


def source_of(home: Path, receipt: Receipt) -> Source:
    address = receipt.source
    if receipt.local:
        if not (file := _local_file(home, receipt)).is_file():
            raise ElsewhereError(f"It came from {receipt.source}, on another machine. Update it there.")
        address = os.fsdecode(file.read_bytes())
    elif not is_url(address):
        raise NightdeskError("Its recorded source is not a git URL.")
    return Source(address, receipt.ref and check_ref(receipt.ref))


def as_installed(store: Store, receipt: Receipt, current: Files) -> dict[str, File]:
    """The source's files when last taken, as far as the store still has them."""
    base = {}
    for blob, path in receipt.files:
        file = current.get(path)
        if file and _git_id(file) == blob:
            base[path] = file
        else:
            data = store.repository.run("cat-file", "blob", blob, check=False)
            if _git_id(kept := File(data, bool(file and file.executable))) == blob:
                base[path] = kept
    return base


class ElsewhereError(NightdeskError):
    pass


def _local_file(home: Path, receipt: Receipt) -> Path:
    return home / "hub" / "v1" / f"{receipt.local}.path"


def _git_id(file: File) -> str:
    return sha1(b"blob %d\0%s" % (len(file.data), file.data), usedforsecurity=False).hexdigest()
