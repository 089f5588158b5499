"""A damaged session log loses only what lay on its bad pages."""

import random
import re

import pytest

from server.context.log import SessionLog
from server.core.messages import Message, ToolCall

PAGE = 4096


async def fill(places):
    log, chance = SessionLog(places), random.Random(1)
    for number in range(12):
        transcript = await log.create("A prompt.", [], session_id=f"s{number}")
        for step in range(3):
            mark, call = f"<{number}.{step}", ToolCall(f"c{step}", "shell", "{}")
            await transcript.append(Message(role="user", text=f"{mark}u> {'x' * chance.randrange(600)}"))
            await transcript.append(Message(role="assistant", text=f"{mark}a>", calls=(call,)))
            size = 9_000 if (number, step) == (5, 1) else 300
            await transcript.append(Message(role="tool", text=f"{mark}t> {'y' * size}", call_id=call.id))
    await log.close()
    return (places.private / "sessions.db").read_bytes()


def marks(text):
    return set(re.findall(r"<\d+\.\d[uat]>", text))


async def read_back(places, data):
    """Gives the marks of all messages that are left, once each session has taken another message."""
    (places.private / "sessions.db").write_bytes(data)
    log, found = SessionLog(places), set()
    for number in range(12):
        await (await log.open(f"s{number}")).append(Message(role="user", text="Go on."))
    for number in range(12):
        transcript = await log.open(f"s{number}")
        assert [m.id for m in transcript.messages] == sorted(m.id for m in await log.history(f"s{number}"))
        calls = [call.id for message in transcript.messages[:-2] for call in message.calls]
        assert calls == [message.call_id for message in transcript.messages if message.role == "tool"]
        found |= marks(" ".join(message.content for message in transcript.messages))
    await log.close()
    return found


async def test_whichever_page_is_bad_the_messages_on_the_others_are_kept(places):
    data, told = await fill(places), []
    places.notices.sink = told.append
    everything = marks(data.decode("latin-1"))
    assert len(everything) == 108
    for start in range(0, len(data), PAGE):
        page = data[start : start + PAGE]
        found = await read_back(
            places, data[:start] + random.Random(start).randbytes(PAGE) + data[start + PAGE :]
        )
        assert everything - found <= marks(page.decode("latin-1")) | {"<5.1t>"}, start
    assert len(told) > 10 and all("was damaged" in notice.message for notice in told)


@pytest.mark.parametrize("start", [0, 16])
async def test_a_garbled_header_loses_nothing(places, start):
    data = await fill(places)
    assert len(await read_back(places, data[:start] + b"\xaa" * 60 + data[start + 60 :])) == 108
