"""An install, update or promotion: checked and previewed first, and then made with those very bytes."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ...core.errors import NightdeskError, Remedy
from ...core.text import counted, encodable, one_line
from ...guard.scanner import Guard
from ..exchange.preview import diff_of
from ..exchange.quarantine import refuse_blocked
from ..exchange.trees import check_paths, list_folder
from ..format import SKILL_FILE
from ..layout import ARCHIVE, SKILLS, check_path, marker
from ..library import Library
from ..store import Committed, Draft, File, Provenance, Store, StoreChange, edits
from ..store.merging import Files, difference, reconcile
from . import packages, receipts
from .packages import Offer
from .receipts import Receipt
from .source import Fetched

_CAUTIONS_SHOWN = 20


@dataclass
class InstallPlan:
    store: Store
    name: str
    provenance: Provenance
    summary: str
    before: Files
    after: Files
    record: Callable[[Draft], None]
    """Writes the skill's files under state/."""
    preview: str = ""
    overruled: dict[str, StoreChange] = field(default_factory=dict)

    def apply(self) -> tuple[Committed | None, Committed | None]:
        """Make the change. Gives the commit, and the proposal that holds what a conflict left out."""
        folder = f"{SKILLS}/{self.name}"

        def edit(draft: Draft) -> None:
            if _files(draft, folder) != self.before:
                raise NightdeskError("It was edited after the preview. Nothing was changed; try again.")
            draft.subject = f"skill({self.name}): {self.summary}"
            changes = difference(self.before, self.after)
            for path, (_, file) in sorted(changes.items(), key=lambda item: item[1].after is not None):
                draft.put(f"{folder}/{path}", file)
            self.record(draft)

        if not self.overruled:
            return self.store.change(self.provenance, edit), None
        with self.store.locked():
            done = self.store.change(self.provenance, edit)
            reason = "take the source's version of the lines that were also changed here"
            rest = Draft(self.store.worktree, Provenance("hub", reason), self.store.head())
            rest.changes = {f"{folder}/{path}": change for path, change in self.overruled.items()}
            return done, self.store.propose(rest)


def install(library: Library, store: Store, fetched: Fetched, offer: Offer, name: str) -> InstallPlan | None:
    """Plan an install. None if the skill is installed already."""
    files = packages.read(fetched.entries, offer.path)
    receipt = receipts.issue(fetched, offer.path, files)
    if before := current_files(store, name):
        if (old := receipts.read(store, name)) and old.sha256 == receipt.sha256:
            return None
        if old and (old.source, old.path) == (receipt.source, receipt.path):
            raise NightdeskError(
                f"It is installed, in another version. Run `nightdesk skills update {name}`.",
                remedy=Remedy(title="Update It", command="skills.update", argument={"names": [name]}),
            )
    rename = Remedy(
        title="Install Under Another Name",
        command="skills.install",
        argument={"skills": [offer.path or offer.name]},
        ask_for="name",
    )
    _check_free(store, name, "Install it under another name, with --as NAME.", rename)
    record = _recorder(library, fetched, name, receipt, {}, fresh=True)
    provenance = Provenance("hub", f"installed from {receipt}")
    plan = InstallPlan(store, name, provenance, f"install from {receipt.source}", before, files, record)
    notes = [f"From {fetched.source.label}" if receipt.local else "", f"Recorded as: {receipt}"]
    if other := library.get(name):
        notes.append(f"There is also a skill of this name in {other.path.parent}; only one will be used.")
    return _previewed(library, plan, notes, files)


def update(library: Library, store: Store, fetched: Fetched, name: str, old: Receipt) -> InstallPlan | None:
    """Plan an update. None if the source's files are as they were."""
    files = packages.read(fetched.entries, old.path)
    if (receipt := receipts.issue(fetched, old.path, files, old.local)).sha256 == old.sha256:
        return None
    before = current_files(store, name)
    after, overruled = reconcile(receipts.as_installed(store, old, before), before, files)
    check_paths(after)
    unmerged = {path: file for path, file in files.items() if after.get(path) != file}
    record = _recorder(library, fetched, name, receipt, unmerged, fresh=False)
    provenance = Provenance("hub", f"updated from {receipt}")
    plan = InstallPlan(
        store, name, provenance, f"update from {receipt.source}", before, after, record, "", overruled
    )
    notes = [f"From {receipt}"]
    if overruled:
        notes.append(
            f"Both you and the source changed {', '.join(overruled)}. Your version of those lines stays; "
            "the source's becomes a proposal."
        )
    return _previewed(library, plan, notes, files)


def promote(library: Library, name: str) -> InstallPlan | None:
    """Plan a copy into the user's store. None if that holds the same."""
    skill, store = library.require(name), library.user_store
    if skill.path.name.lower() != "skill.md":
        raise NightdeskError(f"{name} is a command, not a skill. Copy {skill.path} to ~/.claude/commands/.")
    name, files = skill.path.parent.name, packages.read(list_folder(skill.path.parent), "")
    if (before := current_files(store, name)) == files:
        return None
    if not before:
        _check_free(
            store,
            name,
            "Restore it first.",
            Remedy(title="Restore It", command="skills.restore", argument={"name": name}),
        )

    def record(draft: Draft) -> None:
        for kind in ("agent", "hub"):
            edits.set_marker(draft, name, kind, False)

    provenance = Provenance("user", "promoted, for use in every workspace")
    return _previewed(
        library, InstallPlan(store, name, provenance, "promote", before, files, record), [], files
    )


def current_files(store: Store, name: str) -> dict[str, File]:
    check_path(name)
    store.worktree.check()
    return _files(Draft(store.worktree, Provenance("hub", "")), f"{SKILLS}/{name}")


def _files(draft: Draft, folder: str) -> dict[str, File]:
    return {p.removeprefix(f"{folder}/"): file for p in draft.paths(folder) if (file := draft.file(p))}


def _check_free(store: Store, name: str, advice: str, remedy: Remedy) -> None:
    if "/" in name or name.startswith("."):
        raise NightdeskError(f"{one_line(name)!r} cannot name a skill. {advice}", remedy=remedy)
    for top in (SKILLS, ARCHIVE):
        for taken in (store.root / top).glob("*"):
            if taken.name.casefold() == name.casefold() and any(taken.rglob("*")):
                raise NightdeskError(f"The name is taken by {taken}. {advice}", remedy=remedy)


def _recorder(
    library: Library, fetched: Fetched, name: str, receipt: Receipt, unmerged: Files, *, fresh: bool
) -> Callable[[Draft], None]:
    def record(draft: Draft) -> None:
        receipts.keep_local_path(library.places.home, receipt, fetched.source)
        receipts.write(draft, name, receipt, unmerged)
        for kind in ("agent", "pinned") if fresh else ():
            draft.put(marker(name, kind), None)

    return record


def _previewed(library: Library, plan: InstallPlan, notes: list[str], incoming: Files) -> InstallPlan:
    home = library.places.home
    new = {f"{plan.name}/{path}": file for path, file in incoming.items() if plan.before.get(path) != file}
    refuse_blocked(library.screen, home, new)
    cautions = [found for path, file in new.items() for found in Guard(home).file(path, file.data).findings]
    notes += [
        f"{'Held until you allow it' if found.refuses else 'Caution'}: {found}"
        for found in cautions[:_CAUTIONS_SHOWN]
    ]
    size = sum(len(file.data) for file in plan.after.values())
    verdict = counted(len(cautions), "caution") if cautions else "nothing"
    notes.append(f"{counted(len(plan.after), 'file')}, {size:,} bytes. The guard found {verdict}.")
    if programs := [path for path, file in incoming.items() if file.executable]:
        notes.append(f"Executable, though installing runs nothing: {one_line(', '.join(programs), 500)}")
    changes = sorted(difference(plan.before, plan.after).items(), key=lambda item: item[0] != SKILL_FILE)
    diff = diff_of({f"{plan.name}/{path}": change for path, change in changes})
    plan.preview = encodable("\n".join([diff, *filter(None, notes)]))
    return plan
