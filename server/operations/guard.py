import asyncio
import os
from collections.abc import Iterator
from pathlib import Path

from ..app.app import App
from ..core.errors import NightdeskError
from ..core.shape import Shape
from ..core.text import counted
from ..guard.scanner import Guard, GuardFinding, GuardVerdict
from ..guard.scanner.scan import read_folder, scan_file
from .consent import require_yes


class ScanSkillsParams(Shape):
    paths: list[str]
    """Relative ones start at the workspace."""


class ScannedSkill(Shape):
    path: str
    verdict: GuardVerdict
    findings: list[GuardFinding]


class AllowSkillParams(Shape):
    path: str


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
    """Allows the very bytes whose findings were shown, even if a file changes while the question is open."""
    path, guard = _existing(app, params.path), Guard(app.places.home)
    contents, findings = await asyncio.to_thread(_refused_files, guard, path)
    if not contents:
        return []
    title = f"Trust {counted(len(contents), 'held or blocked file')} of {path}, exactly as written now?"
    detail = "\n".join(map(str, findings))
    await require_yes(app, title, subject=str(path), detail=detail, otherwise="Nothing was allowed.")
    return [
        AllowedContent(path=file, sha256=await asyncio.to_thread(guard.allow, content, file))
        for file, content in contents.items()
    ]


def _refused_files(guard: Guard, path: Path) -> tuple[dict[str, bytes], list[GuardFinding]]:
    contents, findings = {}, []
    for name, content in read_folder(path):
        if not isinstance(content, bytes):
            raise NightdeskError(f"This cannot be allowed, only fixed. {content}.")
        refusals = [found for found in scan_file(name, content) if found.refuses]
        if refusals and not guard.allows(content):
            contents[str(path / name if path.is_dir() else path)] = content
            findings += refusals
    return contents, findings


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
