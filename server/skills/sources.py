"""Where skills are looked for, and the skills that a scan of such a place amounts to."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..core.places import Places
from ..core.text import encodable
from . import layout
from .discovery import ScannedFolder, SkillRoot
from .format import Skill
from .problems import SkillProblem

_CONFLICT = re.compile(r"^(<{7}|>{7}) ", re.M)


def read_only_sources(places: Places) -> Iterator[SkillRoot]:
    """The places beyond the stores, by precedence."""
    root, checkout, home = places.root, places.checkout, Path.home().resolve()
    # A workspace's links may not leave it. The user's own may lead anywhere.
    bounds = {root: checkout or root, checkout or root: checkout or root} | {home: Path(home.anchor)}
    for base, within in bounds.items():
        for tool in (".agents", ".claude"):
            yield SkillRoot(base / tool / "skills", "found", within)
    for base, within in bounds.items():
        yield SkillRoot(base / ".claude" / "commands", "found", within, commands=True)
    bundled = Path(__file__).resolve().with_name("bundled")
    yield SkillRoot(bundled, "bundled", Path(bundled.anchor))


def skills_of(source: SkillRoot, found: list[tuple[Path, ScannedFolder]]) -> Iterator[Skill | SkillProblem]:
    stored, root = source.scope in ("workspace", "user"), source.folder.parent
    markers = layout.markers_in(root) if stored else set()
    merging = stored and layout.unfinished(root)
    names: set[str] = set()
    for folder, entry in sorted(found, key=lambda item: len(item[0].parts)):
        if not (document := entry.document):
            path = folder / entry.file if entry.stamps else folder
            yield SkillProblem(path, entry.line, entry.problem, source.scope, entry.findings)
        elif merging and _CONFLICT.search(document.body):
            yield SkillProblem(
                folder / entry.file, 1, f"it has a conflict from an unfinished git {merging}.", source.scope
            )
        else:
            key = "/".join(folder.parts[len(source.folder.parts) :])
            # Two collections in one folder may each have a `pdf`; the second goes by its path.
            key, short = (key[:-3], folder.stem) if source.commands else (key, folder.name)
            names.add(name := encodable(key if short in names else short))
            yield Skill(
                name=name,
                description=document.description,
                body=document.body,
                path=folder / entry.file,
                scope=source.scope,
                owner=layout.owner_of(key, markers),
                pinned=layout.marker(key, "pinned") in markers,
                declared_name=encodable(key.replace("/", ":")) if source.commands else document.name,
                metadata=document.metadata,
                body_line=document.body_line,
                files=entry.files,
                verdict=entry.verdict,
                user_only=document.user_only or source.commands,
            )
