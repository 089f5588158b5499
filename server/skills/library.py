"""Every skill and memory that one workspace can use. Reading creates nothing."""

import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ..core.errors import NightdeskError
from ..core.places import Places
from ..core.text import one_line
from ..guard.scanner import Report
from . import layout, memory
from .discovery import SkillFinder, SkillRoot
from .format import Skill
from .problems import SkillProblem
from .screening import Screen
from .sources import read_only_sources, skills_of

# These two are slow to import, so they are loaded here on first use.
if TYPE_CHECKING:
    from .anchors import Anchors
    from .store import Store

StoreScope = Literal["workspace", "user"]

_REVERTS_TOLD = 10


class Library:
    def __init__(self, places: Places) -> None:
        self.places = places
        self.screen = Screen(places.home, places.private)
        self.roots: dict[StoreScope, Path] = {"workspace": places.store, "user": places.user_store.resolve()}
        self._scanner = SkillFinder(places.private / "skills.cache", self.screen)
        self._lock = threading.Lock()
        self._skills: list[Skill] = []
        self._problems: list[SkillProblem] = []
        self._told: set[str] = set()
        self._stores: dict[StoreScope, Store] = {}

    def skills(self) -> list[Skill]:
        """List the skills by precedence. It is the same list (do not alter it) until something changes."""
        with self._lock:
            if not self._scanner.is_current():
                self._rescan()
            self._scanner.save()
            return self._skills

    @property
    def last_seen(self) -> list[Skill]:
        """What `skills` last gave, without looking at the folders."""
        return self._skills

    def problems(self) -> list[SkillProblem]:
        """List the skills and the memory entries that are left out."""
        self.skills()
        problems = list(self._problems)
        for scope, root in self.roots.items():
            name = layout.MEMORY_FILES[scope]
            with suppress(NightdeskError, OSError):
                data = memory.read(root, name)
                for entry in self.screen.flagged_entries(name, data) if data else ():
                    report = Report.of(entry.findings)
                    why, findings = f"{report.objection}.", tuple(report.findings)
                    problems.append(SkillProblem(root / name, entry.line, why, scope, findings))
        return problems

    def untold_refusals(self) -> list[SkillProblem]:
        """List what the guard keeps out, but for what an earlier call has listed."""
        new = [problem for problem in self.problems() if problem.findings and str(problem) not in self._told]
        self._told.update(map(str, new))
        return new

    def may_have_a_store(self) -> bool:
        """False only if there is surely no store, nor a copy of one."""
        places = self.places
        copies = (places.store_private, places.home / "user-private")
        paths = [*self.roots.values(), *(folder / name for folder in copies for name in layout.COPIES)]
        return any(map(os.path.lexists, paths)) or bool(places.git_dir and places.git_dir.name != ".git")

    def archived(self) -> list[Skill]:
        sources = [SkillRoot(root / layout.ARCHIVE, scope, None) for scope, root in self.roots.items()]
        scanner = SkillFinder(self.places.private / "archive.cache", self.screen)
        found = scanner.scan(sources, [])
        scanner.save()
        items = (item for pair in zip(sources, found, strict=True) for item in skills_of(*pair))
        return [item for item in items if isinstance(item, Skill)]

    def get(self, name: str) -> Skill | None:
        """Find a skill by its own name, else by the one in its front matter, in any letter case."""
        skills, folded = self.skills(), name.strip().casefold()
        return (
            next((skill for skill in skills if skill.name == name), None)
            or next((skill for skill in skills if skill.name.casefold() == folded), None)
            or next((skill for skill in skills if folded and skill.declared_name.casefold() == folded), None)
        )

    def require(self, name: str) -> Skill:
        if skill := self.get(name):
            return skill
        if problem := next((p for p in self.problems() if name == p.name), None):
            raise NightdeskError(
                f"The skill {name} cannot be loaded. {problem}", remedy=problem.notice().remedy
            )
        for root in self.roots.values():
            layout.check_usable(root)
        near = get_close_matches(name[:100], [skill.name for skill in self.skills()])
        advice = f" Similar names: {', '.join(near)}." if near else ""
        raise NightdeskError(f"There is no skill named {one_line(name)!r}.{advice}")

    def locate(self, name: str) -> tuple["Store", str]:
        """The store that holds a skill, and the skill's folder under `skills/`."""
        skill = self.require(name)
        if skill.scope not in ("workspace", "user"):
            raise NightdeskError(
                f"{skill.name} is read-only: it lies in {skill.path.parent}, outside Nightdesk's stores. "
                "What it lacks can go into a skill with another name."
            )
        store = self.store_for("user" if skill.scope == "user" else "workspace")
        return store, skill.path.parent.relative_to(store.root / layout.SKILLS).as_posix()

    def memory_prompt(self) -> str:
        """Both memories, for the system prompt; empty if there are none."""
        sections = [memory.for_prompt(root, scope, self.screen) for scope, root in self.roots.items()]
        sections[1:1] = self.stale(memory=bool(sections[0])).values()
        return "\n\n".join(filter(None, sections))

    def reverted(self) -> list[str]:
        """One line for each of the latest lessons that the user reverted or rejected."""
        commits = []
        for store in self.stores():
            with suppress(NightdeskError):  # A store that cannot be read cannot be written either.
                commits += store.rejected_lessons.commits(store.head())
        commits.sort(key=lambda commit: commit.date, reverse=True)
        lines = (one_line(commit.subject, 120) for commit in commits[:_REVERTS_TOLD])
        return [line for line in lines if not self.screen.objection("a commit subject", line.encode())]

    @property
    def store(self) -> "Store":
        return self.store_for("workspace")

    @property
    def user_store(self) -> "Store":
        return self.store_for("user")

    def stores(self) -> list["Store"]:
        return [self.store, self.user_store]

    def store_for(self, scope: StoreScope) -> "Store":
        from .store import Store, edits

        if scope not in self._stores:
            store = Store(self.places, scope, self.screen)
            store.peers = self.stores
            if scope == "workspace":
                store.before_commit.append(lambda draft: self.anchors.record(draft))
                store.before_commit.append(lambda draft: edits.note_folder(draft, self.places))
            self._stores.setdefault(scope, store)
        return self._stores[scope]

    @cached_property
    def anchors(self) -> "Anchors":
        from .anchors import Anchors

        return Anchors(self.places)

    def stale(self, skills: Iterable[Skill] = (), *, memory: bool = False) -> dict[str, str]:
        """By name, a warning for each of these that mentions code which is gone."""
        local = [skill for skill in skills if skill.scope in ("workspace", "found")]
        return self.anchors.warnings(local, memory=memory) if local or memory else {}

    def _rescan(self) -> None:
        sources, problems = [], []
        for scope, root in self.roots.items():
            try:
                layout.check_usable(root)
                sources.append(SkillRoot(root / layout.SKILLS, scope, None))
            except (NightdeskError, OSError) as error:
                problems.append(SkillProblem(root, 1, str(error), scope))
        sources += read_only_sources(self.places)
        watched = [
            root / name for root in self.roots.values() for name in ("", layout.STATE, layout.VERSION_FILE)
        ]
        skills: dict[str, Skill] = {}
        for source, found in zip(sources, self._scanner.scan(sources, watched), strict=True):
            for item in skills_of(source, found):
                if isinstance(item, Skill):
                    skills.setdefault(item.name, item)
                else:
                    problems.append(item)
        self._problems = problems
        if (fresh := list(skills.values())) != self._skills:
            self._skills = fresh
