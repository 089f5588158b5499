"""Scanning skills with the guard, and allowing what it keeps out."""

import asyncio
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..app.app import App
from ..app.healing import heal_stores
from ..core.errors import NightdeskError
from ..core.shape import Shape
from ..guard.scanner import Guard, GuardFinding, GuardVerdict
from ..guard.scanner.scan import read_folder
from ..skills.layout import MEMORY_FILES
from ..skills.problems import shown_line
from ..skills.screening import Screen
from .consent import require_yes


class ScanSkillsParams(Shape):
    paths: list[str]
    """Relative ones start at the workspace."""


class ScannedSkill(Shape):
    path: str
    verdict: GuardVerdict
    findings: list[GuardFinding]


class RefusedContent(NamedTuple):
    path: str
    content: bytes
    shown: list[str]


class AllowSkillParams(Shape):
    path: str
    """A folder or a file, or the name of a skill or memory that the guard keeps out."""


class AllowedContent(Shape):
    path: str
    sha256: str


async def scan(app: App, params: ScanSkillsParams) -> list[ScannedSkill]:
    def run() -> list[ScannedSkill]:
        guard = Guard(app.places.home)
        targets = dict.fromkeys(target for path in params.paths for target in _targets(_existing(app, path)))
        reports = ((target, guard.folder(target)) for target in targets)
        return [ScannedSkill(path=str(t), verdict=r.verdict, findings=r.findings) for t, r in reports]

    return await asyncio.to_thread(run)


async def allow(app: App, params: AllowSkillParams) -> list[AllowedContent]:
    """Allow the very bytes whose findings were shown, even if a file changes while the question is open."""
    await heal_stores(app.library)
    path, screen = await asyncio.to_thread(_named, app, params.path), app.library.screen
    if not (refused := await asyncio.to_thread(lambda: list(_refused(screen, path)))):
        return []
    title = f"Trust what the guard found in {path}, exactly as written now?"
    detail = "\n".join(line for content in refused for line in content.shown)
    await require_yes(app, title, subject=str(path), detail=detail, otherwise="Nothing was allowed.")
    return [
        AllowedContent(path=file, sha256=await asyncio.to_thread(screen.allow, content, file))
        for file, content, _ in refused
    ]


def _named(app: App, given: str) -> Path:
    """A name of something that the guard keeps out wins over a folder of the project that is called so."""
    named = (
        problem.place for problem in app.library.problems() if problem.findings and problem.name == given
    )
    if place := next(named, None):
        return place
    if not (app.places.root / given).exists() and (skill := app.library.get(given)):
        return skill.path
    path = _existing(app, given)
    return path.parent if path.name.lower() == "skill.md" else path


def _refused(screen: Screen, path: Path) -> Iterator[RefusedContent]:
    def shown(findings: list[GuardFinding], data: bytes) -> list[str]:
        return [f"{found}\n    {shown_line(data, found.line)}" for found in findings if found.refuses]

    for name, content in read_folder(path):
        file = path / name if path.is_dir() else path
        if name.lower() == "skill.md" and file.is_symlink() and file.is_file():
            content = file.read_bytes()
        if not isinstance(content, bytes):
            raise NightdeskError(f"This cannot be allowed, only fixed. {content}.")
        if name in MEMORY_FILES.values() and (entries := screen.flagged_entries(name, content)):
            for entry in entries:
                yield RefusedContent(str(file), entry.text.encode(), shown(entry.findings, content))
        elif (report := screen.file(name, content)).refused:
            yield RefusedContent(str(file), content, shown(report.findings, content))


def _existing(app: App, given: str) -> Path:
    path = app.places.root / os.path.expanduser(given)
    if not path.exists():
        raise NightdeskError(f"{path} does not exist.")
    return path


def _targets(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path.parent if path.name.lower() == "skill.md" else path]
    if not (folders := sorted(_skill_folders(path))):
        raise NightdeskError(f"There is no SKILL.md in or under {path}.")
    return folders


def _skill_folders(top: Path) -> Iterator[Path]:
    for folder, children, files in os.walk(top):
        children[:] = [child for child in children if child != ".git"]
        if any(name.lower() == "skill.md" for name in files):
            yield Path(folder)
        for child in (Path(folder, name) for name in children):
            if child.is_symlink() and (child / "SKILL.md").exists():
                yield child
