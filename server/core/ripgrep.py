"""The one place that runs ripgrep. Each function stops it as soon as the caller has enough."""

import asyncio
import os
import shutil
import signal
import sysconfig
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing, suppress
from functools import cache
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import NamedTuple

from .errors import NightdeskError
from .places import STORE_NAME, Places
from .text import clip

_SECONDS = 60
_CHUNK = 1 << 16
_ALWAYS = ("--no-config", "--no-messages", "--no-ignore-messages", "--hidden", "--null", "--path-separator=/")
# Last on the command line, where they win over the caller's globs.
_NEVER = ("--iglob=!.git", f"--iglob=!{STORE_NAME}")
_LINES = ("--line-number", "--with-filename", "--crlf", "--max-columns=300", "--max-columns-preview")


class Hit(NamedTuple):
    path: str
    """Relative to the folder that ripgrep ran in, with forward slashes."""
    line: int
    text: str


@cache
def executable() -> str:
    """The bundled binary sits beside our own script, in a folder that need not be on PATH."""
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    folders = [*(sysconfig.get_path("scripts", scheme) for scheme in schemes), *os.get_exec_path()]
    for folder in filter(os.path.isabs, folders):
        if found := shutil.which(os.path.join(folder, "rg.exe" if os.name == "nt" else "rg")):
            return found
    raise NightdeskError("ripgrep is missing. Install Nightdesk again, or put `rg` on PATH.")


def ignore_options(places: Places) -> list[str]:
    """Outside a checkout, .gitignore files still count, but not those above the workspace."""
    return [] if places.checkout else ["--no-require-git", "--no-ignore-parent"]


async def paths(
    folder: Path,
    options: Sequence[str] = ("--files",),
    *,
    target: str | Sequence[str] = ".",
    limit: int | None = None,
    keep: Callable[[str], bool] = bool,
) -> list[str]:
    """The files that `--files` or `--files-with-matches` names, in no order. Ignore rules apply."""
    found: list[str] = []
    async with aclosing(_records(folder, options, target, b"\0")) as batches:
        async for batch in batches:
            found += filter(keep, map(_path, batch))
            if limit is not None and len(found) >= limit:
                break
    return found[:limit]


async def hits(
    folder: Path,
    options: Sequence[str],
    *,
    target: str | Sequence[str] = ".",
    limit: int,
    keep: Callable[[str], bool] = bool,
) -> list[Hit]:
    """Matching lines. Give the pattern among the options, as `--regexp=…`."""
    found: list[Hit] = []
    name_so_far = b""
    async with aclosing(_records(folder, (*_LINES, *options), target, b"\n")) as batches:
        async for batch in batches:
            for record in batch:
                name, is_hit, rest = record.partition(b"\0")
                if not is_hit:  # A note about a binary file, or the first part of a name with a newline.
                    name_so_far = b"" if b"binary file" in record else name_so_far + record + b"\n"
                    continue
                path, name_so_far = _path(name_so_far + name), b""
                number, _, text = rest.partition(b":")
                if number.isdigit() and keep(path):
                    found.append(Hit(path, int(number), text.decode(errors="replace").rstrip("\r")))
                    if len(found) >= limit:
                        return found
    return found


def _path(name: bytes) -> str:
    return os.fsdecode(name.removeprefix(b"./"))


async def _records(
    folder: Path, options: Sequence[str], target: str | Sequence[str], separator: bytes
) -> AsyncGenerator[list[bytes], None]:
    targets = [f"./{name}".removesuffix("/.") for name in ([target] if isinstance(target, str) else target)]
    command = (executable(), *_ALWAYS, *options, *_NEVER, "--", *targets)
    if any("\0" in argument for argument in command):
        raise NightdeskError("A pattern or glob cannot hold a NUL character.")
    process = await asyncio.create_subprocess_exec(
        *command, cwd=folder, stdin=DEVNULL, stdout=PIPE, stderr=PIPE
    )
    assert process.stdout
    deadline = asyncio.get_running_loop().time() + _SECONDS
    pending = b""
    try:
        while True:
            async with asyncio.timeout_at(deadline):
                chunk = await process.stdout.read(_CHUNK)
            if not chunk:
                break
            *batch, pending = (pending + chunk).split(separator)
            yield batch
    except TimeoutError:
        raise NightdeskError(f"The search took more than {_SECONDS} s. Give a narrower path.") from None
    finally:
        if process.returncode is None and not process.stdout.at_eof():
            # Process.kill would reap a child that has just ended, behind asyncio's back.
            with suppress(OSError):
                os.kill(process.pid, signal.SIGTERM)
        _, complaint = await process.communicate()
    # With no complaint, status 2 only means that some file was unreadable.
    if process.returncode == 2 and complaint and b"No files were searched" not in complaint:
        raise NightdeskError(clip(complaint.decode(errors="replace").removeprefix("rg: ").strip(), 1_000))
