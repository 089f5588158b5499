"""Each command gets a fresh sandbox. This is what they share: /tmp, a home folder and a loopback network."""

import asyncio
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

from ...core.places import STORE_NAME
from .mounts import mounts
from .sandbox import Sandbox, bubblewrap

_IS_ROOT = sys.platform != "win32" and os.geteuid() == 0


class Enclosure:
    def __init__(self) -> None:
        self.scratch = os.path.join(tempfile.gettempdir(), f"nightdesk-{os.urandom(8).hex()}")
        """Created by the first sandboxed command."""
        self._placeholders: set[Path] = set()
        self._loopback: asyncio.subprocess.Process | None = None
        self._join_loopback: list[str] = []

    def prefix(self, sandbox: Sandbox, cwd: Path, readable: list[Path]) -> list[str]:
        """The command line that runs what follows it in the sandbox."""
        for name in ("", "tmp", "home"):
            Path(self.scratch, name).mkdir(mode=0o700, exist_ok=True)
        for path in sandbox.readable:
            # Only what exists can be made read-only, and a command must not be the one to create these.
            if path.name in (STORE_NAME, "hooks"):
                with suppress(OSError):
                    path.mkdir()
                    self._placeholders.add(path)
        join = [] if sandbox.network else self._join_loopback
        return [
            *join,
            *(bubblewrap(), "--die-with-parent", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"),
            *(["--cap-add", "CAP_DAC_OVERRIDE"] if _IS_ROOT else []),
            *([] if sandbox.network or join else ["--unshare-net"]),
            *mounts(sandbox, self.scratch, readable),
            *self._disguise_placeholder(sandbox),
            *("--chdir", str(cwd), "--"),
        ]

    def _disguise_placeholder(self, sandbox: Sandbox) -> list[str]:
        """Make it look like a store, or `git clean` and `git stash -u` would fail to remove it."""
        stores = [path for path in sandbox.readable if path.name == STORE_NAME and path in self._placeholders]
        if not stores or not sandbox.git:
            return []
        exclude, store = sandbox.git[0] / "info/exclude", Path(self.scratch, "store")
        if not exclude.is_file() or exclude.resolve() != exclude:
            return []
        for name in ("objects", "refs"):
            (store / ".git" / name).mkdir(parents=True, exist_ok=True)
        (store / ".git/HEAD").write_text("ref: refs/heads/main\n")
        (rules := store / ".git/outer-exclude").write_bytes(
            exclude.read_bytes() + f"\n{STORE_NAME}/\n".encode()
        )
        return ["--ro-bind", str(store), str(stores[0]), "--ro-bind", str(rules), str(exclude)]

    async def share_loopback(self) -> None:
        """From now on commands have one localhost, so that they can reach a server in the background."""
        if self._loopback or not (nsenter := shutil.which("nsenter")):
            return
        self._loopback = await asyncio.create_subprocess_exec(
            *(bubblewrap(), "--unshare-net", "--dev-bind", "/", "/", "/bin/sh", "-c", "echo $$; read _"),
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            env={},
            start_new_session=True,
        )
        assert self._loopback.stdout
        holder = (await self._loopback.stdout.readline()).decode().strip()
        as_user = [] if _IS_ROOT else ["--user", "--preserve-credentials"]
        join = [nsenter, f"--target={holder}", "--net", *as_user, "--"]
        trial = await asyncio.create_subprocess_exec(
            *(*join, bubblewrap(), "--ro-bind", "/", "/", "/bin/sh", "-c", ":"),
            stdin=DEVNULL,
            stdout=DEVNULL,
            stderr=DEVNULL,
        )
        if await trial.wait() == 0:
            self._join_loopback = join

    def remove_placeholders(self) -> None:
        while self._placeholders:
            with suppress(OSError):  # It has been filled in the meantime.
                self._placeholders.pop().rmdir()

    async def close(self) -> None:
        self.remove_placeholders()
        loopback, self._loopback, self._join_loopback = self._loopback, None, []
        if loopback:
            await loopback.communicate(b"\n")
        await asyncio.to_thread(shutil.rmtree, self.scratch, ignore_errors=True)
