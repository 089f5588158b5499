"""What a commit must pass before a store takes it."""

from ...core.errors import NightdeskError, Remedy
from ...core.text import one_line
from ..exchange.quarantine import refuse_blocked
from ..exchange.trees import check_paths, list_commit
from ..layout import ARCHIVE, MEMORY_FILES, SKILLS, STATE, VERSION_FILE, check_version
from ..library import Library
from ..store.repository import Repository
from ..store.worktree import MAX_FILE_BYTES

SHARED = frozenset((SKILLS, ARCHIVE, STATE, MEMORY_FILES["workspace"], VERSION_FILE))
_MAX_BYTES = 500_000_000


def check_is_store(relay: Repository, commit: str, where: str) -> None:
    """Refuse a branch that holds no store, such as one of the project's code with the same name."""
    rows = (
        row.partition("\t") for row in relay.run("ls-tree", "-l", commit).decode(errors="replace").split("\n")
    )
    top = {name: meta.split() for meta, _, name in rows if name}
    _, kind, blob, size = top.get(VERSION_FILE, ["", "", "", ""])
    small = kind == "blob" and int(size) < 100
    version = relay.run("cat-file", "blob", blob).decode("utf-8-sig", "replace") if small else ""
    if version.strip().isdecimal():
        check_version(version, f"The store on {where}")
        if len(top) == 1 or len(SHARED.intersection(top)) > 1:
            return
    raise NightdeskError(
        f"The {where} holds something other than a store. Choose another with --branch.",
        remedy=Remedy(title="Choose a Branch", command="skills.sync", ask_for="branch"),
    )


def check_commit(library: Library, relay: Repository, commit: str, base: str) -> None:
    """Checks the paths of `commit`, and puts what it changes since `base` through the guard."""
    with relay.objects() as objects:
        entries, old = list_commit(objects, commit), list_commit(objects, base) if base else {}
        check_paths(entries)
        files, total = {}, 0
        for path, entry in entries.items():
            if path.casefold() == MEMORY_FILES["user"].casefold():
                raise NightdeskError(f"{path} is private, and has no place in a shared store.")
            if entry.special_kind():
                raise NightdeskError(
                    f"{one_line(path)} is {entry.special_kind()}, which a store cannot hold."
                )
            # A skill that goes to the archive says nothing new.
            was = (old.get(path), old.get(SKILLS + path.removeprefix(ARCHIVE)))
            if not any(before and before.id == entry.id for before in was):
                if (size := entry.size()) > MAX_FILE_BYTES or (total := total + size) > _MAX_BYTES:
                    raise NightdeskError(f"{path} is over the limit of 20 MB a file and 500 MB a sync.")
                files[path] = entry.file()
    refuse_blocked(
        library.screen, library.places.home, files, " Otherwise its author can revert it and sync."
    )
