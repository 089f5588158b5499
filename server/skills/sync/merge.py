"""Joining our history and the team's. In a conflict the team's version stands, so that all clones agree."""

from collections import defaultdict

from ...core.errors import NightdeskError
from ..exchange.reconcile import Files, Reconciled, difference, reconcile
from ..exchange.trees import check_paths, objection
from ..format import SKILL_FILE, newline_of
from ..layout import MEMORY_FILES, SKILLS, STATE, VERSION_FILE, name_of
from ..library import Library
from ..memory import _ENTRY, _plain
from ..store import Change, File, Provenance, history
from ..store.repository import Repository

SUBJECT = "store: merge the team's changes"


def merge(
    library: Library, relay: Repository, base: str, ours: str, theirs: str
) -> tuple[str, dict[str, dict[str, Change]]]:
    """The merge commit, and for each skill in conflict the changes that would give our version."""
    sides = [relay.files(commit) if commit else {} for commit in (base, theirs, ours)]
    units: dict[str, tuple[dict[str, File], ...]] = defaultdict(lambda: ({}, {}, {}))
    for side, files in enumerate(sides):
        for path, file in files.items():
            units[name_of(path) or path][side][path] = file
    merged, conflicts = {}, {}
    for name, unit in units.items():
        files, overruled = _merge_unit(name, *unit)
        merged |= files
        if overruled:
            conflicts[name] = overruled
    try:
        check_paths(merged)
    except NightdeskError as error:
        raise NightdeskError(f"Nothing was merged: {error} Rename yours, and sync again.") from error
    woven = {path: file for path, file in merged.items() if all(side.get(path) != file for side in sides)}
    if why := objection(library.screen, library.places.home, woven):
        raise NightdeskError(f"Nothing was merged: with both sides' changes, {why}")
    reason = f"the team's version stands in {', '.join(conflicts)}" if conflicts else "both sides moved on"
    changes = {path: change.after for path, change in difference(sides[2], merged).items()}
    message = history.message(SUBJECT, Provenance("user", reason))
    return relay.write_commit([ours, theirs], "user", message, changes), conflicts


def _merge_unit(name: str, base: Files, theirs: Files, ours: Files) -> Reconciled:
    if ours in (base, theirs) or (name == VERSION_FILE and theirs):
        return Reconciled(dict(theirs), {})
    if theirs == base:
        return Reconciled(dict(ours), {})
    if name == MEMORY_FILES["workspace"] and all(set(side) <= {name} for side in (base, theirs, ours)):
        text = merge_memory(*(side[name].text if side else "" for side in (base, theirs, ours)))
        return Reconciled({name: File(text.encode(errors="surrogateescape"))}, {})
    old, their_text, our_text = (_part(side, state=False) for side in (base, theirs, ours))
    # The merge must not mix two unrelated skills of a name, nor leave half of one that was removed.
    shapes = {_in_use(name, side) for side in (old, their_text, our_text)}
    unrelated = not old and _main_files(their_text) != _main_files(our_text)
    if old not in (their_text, our_text) and (unrelated or (old and len(shapes) > 1)):
        text_files, overruled = dict(their_text), difference(their_text, our_text)
    else:
        text_files, overruled = reconcile(old, their_text, our_text)
    # A record is never merged by line. It describes a text, so it comes from the side whose text stands.
    old, their_state, our_state = (_part(side, state=True) for side in (base, theirs, ours))
    first, second = (
        (our_state, their_state) if their_text != text_files == our_text else (their_state, our_state)
    )
    state = dict(first)
    for path, (before, after) in difference(old, second).items():
        if first.get(path) == before and (
            text_files != their_text or not overruled or path.endswith(".pinned")
        ):
            state.pop(path, None)
            state |= {path: after} if after else {}
    if overruled and text_files == their_text:
        ours_again = difference(state, our_state).items()
        overruled |= {path: change for path, change in ours_again if not path.endswith(".pinned")}
    return Reconciled(text_files | state, overruled)


def merge_memory(base: str, theirs: str, ours: str) -> str:
    """Their entries, less those that we removed, plus those that we added, each before the same neighbour."""
    old, mine = ({_plain(entry[0]): entry[0] for entry in _ENTRY.finditer(text)} for text in (base, ours))
    present, newline = {_plain(entry[0]) for entry in _ENTRY.finditer(theirs)}, newline_of(theirs or ours)
    before, added = {}, ""
    for key, entry in mine.items():
        if key in present and key in old:
            before[key], added = added, ""
        elif key not in present and key not in old:
            added += "".join(line + newline for line in entry.splitlines())

    def keep(entry: str) -> str:
        key = _plain(entry)
        if key in old and key not in mine:
            return ""
        respelled = key in old and entry.strip() == old[key].strip() != mine[key].strip()
        return before.pop(key, "") + (mine[key].rstrip("\r\n") + newline if respelled else entry)

    text = _ENTRY.sub(lambda entry: keep(entry[0]), theirs)
    return text + (newline if added and text.removeprefix("\ufeff")[-1:] not in "\n" else "") + added


def _part(files: Files, *, state: bool) -> dict[str, File]:
    return {path: file for path, file in files.items() if path.startswith(f"{STATE}/") == state}


def _in_use(name: str, files: Files) -> bool:
    return any(path.startswith(f"{SKILLS}/{name}/") for path in files)


def _main_files(files: Files) -> dict[str, File]:
    return {path: file for path, file in files.items() if path.lower().endswith(SKILL_FILE.lower())}
