"""A client that we did not write. It runs only when asked for, where loopback is the only network:

npm install --prefix DIR acpx
unshare --net sh -c 'ip link set lo up; ACPX=DIR/node_modules/.bin/acpx pytest tests/frontends/acp'
"""

import asyncio
import os
import socket

import pytest

from tools.drivers.commands import NIGHTDESK
from tools.drivers.lsp_client import until
from tools.scripted.model import Say
from tools.scripted.scripts import call


@pytest.mark.skipif("ACPX" not in os.environ, reason="ACPX does not name the program.")
@pytest.mark.timeout(300)
async def test_acpx_approves_cancels_and_resumes(workspace, model):
    assert [name for _, name in socket.if_nameindex()] == ["lo"]

    async def acpx(*arguments):
        command = [
            os.environ["ACPX"],
            "--agent",
            f"{NIGHTDESK} acp",
            "--ttl",
            "1",
            "--approve-all",
            *arguments,
        ]
        process = await asyncio.create_subprocess_exec(
            *command, cwd=workspace, env=os.environ | model.env(), stdout=asyncio.subprocess.PIPE
        )
        return (await process.communicate())[0].decode()

    model.script = [
        call("write_file", path="new.txt", content="hello\n"),
        Say("Made it."),
        Say("Hm", stall=100),
    ]
    await acpx("sessions", "new")
    try:
        first = await acpx("--format", "json", "prompt", "Make new.txt")
        assert "session/request_permission" in first and "end_turn" in first
        assert (workspace / "new.txt").read_text() == "hello\n"
        second = asyncio.create_task(acpx("prompt", "Ponder"))
        await until(lambda: len(model.requests) == 3)
        await acpx("cancel")
        assert "cancelled" in await second
        while "running" in await acpx("status"):  # Its agent process ends when it has been idle.
            pass
        assert "Done." in await acpx("prompt", "Go on")
        assert "Made it." in str(model.requests[-1].body)
    finally:
        await acpx("sessions", "close")
