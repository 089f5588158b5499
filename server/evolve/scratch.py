"""Throwaway folders, and commands that can write nowhere else."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from msgspec.structs import replace

from ..core.places import Places
from ..core.ports import Frontend
from ..core.settings import Settings
from ..workspace.commands import Commands, Sandbox, sandbox_for

T = TypeVar("T")


@asynccontextmanager
async def scratch_folder(parent: Path | None = None) -> AsyncIterator[Path]:
    folder = TemporaryDirectory(prefix="nightdesk-", dir=parent, ignore_cleanup_errors=True)
    try:
        yield await asyncio.to_thread(Path(folder.name).resolve)
    finally:
        await in_thread(folder.cleanup)


async def in_thread(work: Callable[[], T]) -> T:
    """Run `work` in a thread. A cancel waits for it, lest it fill a folder that is being removed."""
    running = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(running)
    finally:
        await asyncio.gather(running, return_exceptions=True)


def confinement(
    settings: Settings, top: Path, hidden: Sequence[Path], readable: Sequence[Path]
) -> Sandbox | None:
    """Build a sandbox with no network, and none of the folders that the user opened for mode `auto`."""
    settings = replace(settings, sandbox=replace(settings.sandbox, writable=()))
    return sandbox_for(settings, top, hidden=hidden, readable=readable, network=False)


def sandbox_notice(settings: Settings, root: Path) -> str:
    """What the user must know before saying yes. Raises if there is no sandbox and no opt-in."""
    if sandbox_for(settings, root):
        return "Commands run in a sandbox: they can write only to a scratch copy, and have no network."
    return "THERE IS NO SANDBOX: commands and model-written code run with all your rights."


def scratch_commands(root: Path, home: Path, sandbox: Sandbox | None, env: Mapping[str, str]) -> Commands:
    """Build the runner for a scratch copy. `home` stands in for Nightdesk's, which keeps no trace."""
    places = Places(root)
    places.home = home
    return Commands(places, Frontend(), sandbox=lambda: sandbox, env=env)
