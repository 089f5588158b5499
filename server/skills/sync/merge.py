"""Joining our history and the team's. In a conflict the team's version stands, so that all clones agree."""

from collections import defaultdict

from ...core.errors import NightdeskError
from ...core.text import newline_of
from ..entries import ENTRY
from ..exchange.quarantine import refuse_blocked
from ..exchange.trees import check_paths
from ..format import SKILL_FILE
from ..layout import MEMORY_FILES, SKILLS, STATE, VERSION_FILE, marker, name_of
from ..library import Library
from ..memory import plain
from ..store import File, Provenance, StoreChange, history
from ..store.merging import Files, Reconciled, difference, reconcile
from ..store.repository import Repository

SUBJECT = "store: merge the team's changes"


def merge(
    library: Library, relay: Repository, base: str, ours: str, theirs: str
) -> tuple[str, list[dict[str, StoreChange]]]:
    """The merge commit, and for each skill in conflict the changes that would give our version."""
    sides = [relay.files(commit) if commit else {} for commit in (base, theirs, ours)]
    units: dict[str, tuple[dict[str, File], ...]] = defaultdict(lambda: ({}, {}, {}))
    for side, files in enumerate(sides):
        for path, file in files.items():
            units[name_of(path) or path][side][path] = file
    merged: dict[str, File] = {}
    conflicts = {}
    for name, unit in units.items():
        files, overruled = _merge_unit(name, *unit)
        merged |= files
        if overruled:
            conflicts[name] = overruled
    try:
        check_paths(merged)
    except NightdeskError as error:
        raise NightdeskError(f"Nothing was merged: {error} Rename yours, and sync again.") from error
    combined = {path: file for path, file in merged.items() if all(side.get(path) != file for side in sides)}
    refuse_blocked(library.screen, library.places.home, combined, " It came of merging both sides' changes.")
    reason = f"the team's version stands in {', '.join(conflicts)}" if conflicts else "both sides moved on"
    changes = {path: change.after for path, change in difference(sides[2], merged).items()}
    message = history.message(SUBJECT, Provenance("user", reason))
    return relay.write_commit([ours, theirs], "user", message, changes), list(conflicts.values())


def _merge_unit(name: str, base: Files, theirs: Files, ours: Files) -> Reconciled:
    if ours in (base, theirs) or (name == VERSION_FILE and theirs):
        return Reconciled(dict(theirs), {})
    if theirs == base:
        return Reconciled(dict(ours), {})
    if name == MEMORY_FILES["workspace"] and all(set(side) <= {name} for side in (base, theirs, ours)):
        text = merge_memory(*(side[name].text if side else "" for side in (base, theirs, ours)))
        return Reconciled({name: theirs.get(name, File(b"")).with_text(text)}, {})
    return _merge_skill(name, base, theirs, ours)


def _merge_skill(name: str, base: Files, theirs: Files, ours: Files) -> Reconciled:
    old, their_text, our_text = (_part(side, state=False) for side in (base, theirs, ours))
    old_state, their_state, our_state = (_part(side, state=True) for side in (base, theirs, ours))
    unrelated = not old and _main_files(their_text) != _main_files(our_text)
    removed = old and len({_in_use(name, side) for side in (old, their_text, our_text)}) > 1
    if (unrelated or removed) and old not in (their_text, our_text) and their_text != our_text:
        # Merging by file would mix two skills of one name, or leave a part of one that was removed.
        pin = {
            path: file for path, file in ours.items() if path == marker(name, "pinned") and path not in base
        }
        return Reconciled({**pin, **theirs}, difference({**pin, **theirs}, ours))
    text, overruled = reconcile(old, their_text, our_text)
    sides = (our_state, their_state) if their_text != text == our_text else (their_state, our_state)
    return Reconciled(text | _merge_state(old_state, *sides), overruled)


def _merge_state(base: Files, first: Files, second: Files) -> dict[str, File]:
    """Where both changed a record, it is taken from `first`, the side whose text stands. Anchors add up."""
    state = dict(first)
    for path, (before, after) in difference(base, second).items():
        if first.get(path) == before:
            state.pop(path, None)
            state |= {path: after} if after else {}
        elif path.endswith(".anchors") and after and path in first:
            old, new = (file.data.splitlines() if file else [] for file in (before, after))
            gone, known = set(old) - set(new), set(old)
            lines = [line for line in first[path].data.splitlines() if line not in gone]
            lines += [line for line in new if line not in known]
            state[path] = File(b"".join(line + b"\n" for line in dict.fromkeys(lines)))
    return state


def merge_memory(base: str, theirs: str, ours: str) -> str:
    """Their entries, less those that we removed, plus those that we added, each before the same neighbour."""
    old, mine = ({plain(entry[0]): entry[0] for entry in ENTRY.finditer(text)} for text in (base, ours))
    present, newline = {plain(entry[0]) for entry in ENTRY.finditer(theirs)}, newline_of(theirs or ours)
    before, added = {}, ""
    for key, entry in mine.items():
        if key in present and key in old:
            before[key], added = added, ""
        elif key not in present and key not in old:
            added += "".join(line + newline for line in entry.splitlines())

    def keep(entry: str) -> str:
        key = plain(entry)
        if key in old and key not in mine:
            return ""
        respelled = key in old and entry.strip() == old[key].strip() != mine[key].strip()
        return before.pop(key, "") + (mine[key].rstrip("\r\n") + newline if respelled else entry)

    text = ENTRY.sub(lambda entry: keep(entry[0]), theirs)
    return text + (newline if added and text.removeprefix("\ufeff")[-1:] not in "\n" else "") + added


def _part(files: Files, *, state: bool) -> dict[str, File]:
    return {path: file for path, file in files.items() if path.startswith(f"{STATE}/") == state}


def _in_use(name: str, files: Files) -> bool:
    return any(path.startswith(f"{SKILLS}/{name}/") for path in files)


def _main_files(files: Files) -> dict[str, File]:
    return {path: file for path, file in files.items() if path.lower().endswith(SKILL_FILE.lower())}
