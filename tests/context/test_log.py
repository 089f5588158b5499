import asyncio
import signal
import subprocess
import sys

import pytest

from server.context.log import SessionLog
from server.core.errors import NightdeskError
from server.core.messages import Image, Message, Native, ToolCall, ToolSpec
from tests.support.sessions import record, reply, user


async def test_a_session_comes_back_with_every_field_intact(log, places):
    tools = [ToolSpec("shell", "Run.", {"z": 1, "a": {"type": "object"}})]
    transcript = await log.create("Be brief.\r\n\0", tools)
    blocks = [{"type": "thinking", "thinking": "", "signature": "é=="}, {"z": 1.0, "a": 2**70, "m": None}]
    for message in (
        user("hi\0\r\n😀", appended="<context>", images=(Image(media_type="image/png", data="AA=="),)),
        reply("", calls=(ToolCall("1", "shell", '{"broken'),), native=Native("m", blocks), context_tokens=7),
        Message(
            role="tool", call_id="1", outcome="rejected", evidence=("p",), changed=("a",), skills={"s": "t"}
        ),
    ):
        await transcript.append(message)

    other = SessionLog(places)
    opened = await other.open(transcript.session_id)
    await other.close()
    assert repr((opened.system, opened.tools, opened.messages)) == repr(
        (transcript.system, tools, transcript.messages)
    )
    assert [message.id for message in opened.messages] == [1, 2, 3]


async def test_half_an_emoji_does_not_lose_the_message(log):
    await record(log, "s", "caf\udce9")
    assert (await log.history("s"))[0].text == "caf\ufffd"


async def test_the_latest_view_is_restored_and_the_originals_are_kept(log):
    transcript = await record(log, "s", "one", "two", "three")
    await transcript.compact([user("", appended="first summary")])
    await transcript.append(reply("a long fourth"))
    await transcript.compact([user("", appended="second summary"), reply("a long…", id=4)])
    await transcript.append(user("five"))

    assert (await log.open("s")).messages == transcript.messages
    assert [message.text for message in await log.history("s")] == [
        "one",
        "two",
        "three",
        "a long fourth",
        "five",
    ]
    assert [message.id for message in await log.history("s", after=3)] == [4, 5]


async def test_what_another_process_appends_is_seen(log, places):
    await record(log, "s", "one")
    (await log.history("s")).clear()
    other = SessionLog(places)
    await other.append("s", added := reply("two"))
    await other.close()
    assert (await log.history("s"))[-1].id == added.id
    assert [message.text for message in await log.history("s")] == ["one", "two"]


async def test_a_cancelled_append_is_stored_and_gets_its_id(log):
    await record(log, "s")
    task = asyncio.create_task(log.append("s", message := user("kept")))
    await asyncio.sleep(0)
    task.cancel()
    assert await log.history("s") == [message]
    assert message.id


async def test_finished_steps_survive_a_kill(log, places):
    script = """
import asyncio, os, pathlib, sys
from nightdesk.context.log import *
async def main():
    transcript = await SessionLog(Places(pathlib.Path(sys.argv[1]))).create("", [], session_id="s")
    for number in range(20):
        await transcript.append(Message(role="user", text=str(number)))
    os.kill(os.getpid(), 9)
asyncio.run(main())
"""
    assert subprocess.run([sys.executable, "-c", script, places.root]).returncode == -signal.SIGKILL
    assert len((await log.open("s")).messages) == 20


async def test_state_is_merged(log):
    await record(log, "s")
    await log.set_state("s", calls=3, due=False)
    await log.set_state("s", due=True)
    assert await log.get_state("s") == {"calls": 3, "due": True}


async def test_reading_creates_nothing_and_an_unknown_id_is_named(log, home):
    assert await log.recent(5) == await log.session_ids() == []
    with pytest.raises(NightdeskError, match="no session 'nope'"):
        await log.open("nope")
    assert not home.exists()


async def test_recent_goes_by_last_message_and_leaves_out_subagents_and_empty_sessions(log):
    first = await record(log, "first", "Fix   the\nlogin bug")
    await record(log, "second", "Other")
    await record(log, "child", "Task", parent="first")
    await record(log, "empty")
    await first.append(reply("Done"))
    assert [(info.session_id, info.title, info.messages) for info in await log.recent(9)] == [
        ("first", "Fix the login bug", 2),
        ("second", "Other", 1),
    ]


async def test_deleting_takes_subagents_along_and_ids_are_not_used_again(log):
    await record(log, "s", "one")
    child = await record(log, "child", "two", parent="s")
    await log.history("s")
    await log.delete("s")
    with pytest.raises(NightdeskError):
        await log.open("child")
    again = await record(log, "s", "three")
    assert await log.history("s") == again.messages
    assert again.messages[0].id > child.messages[0].id
