import asyncio
import json

import pytest
from pygls.exceptions import JsonRpcException

from tools.drivers.commands import nightdesk
from tools.drivers.lsp_client import editor_on
from tools.scripted.model import Say

QUIET = {"NIGHTDESK_REVIEW_INTERVAL": "0", "NIGHTDESK_APPROVAL": "auto"}


def turn(word):
    return [Say(calls=[("shell", {"command": f"echo {word} >> notes.txt"})]), Say(f"Wrote {word}.")]


async def three_turns(editor, model):
    model.script = [*turn("apple"), *turn("banana"), *turn("cherry"), Say("Fine.")]
    session = None
    for word in ("apple", "banana", "cherry"):
        session = (await editor.ask(f"Note {word}.", sessionId=session))["sessionId"]
    return session, [event["messageId"] for event in editor.of("turnEnd")]


@pytest.mark.parametrize(
    ("what", "notes", "is_remembered"),
    [
        ("both", "apple\n", False),
        ("files", "apple\n", True),
        ("conversation", "apple\nbanana\ncherry\n", False),
    ],
)
async def test_rewind_returns_the_files_the_conversation_or_both(
    workspace, model, what, notes, is_remembered
):
    async with editor_on(workspace, model.env() | QUIET, rich=True) as editor:
        session, ids = await three_turns(editor, model)
        rewound = await editor.command("rewind", sessionId=session, messageId=ids[1], what=what)
        assert rewound["prompt"] == "Note banana." and (workspace / "notes.txt").read_text() == notes
        await editor.ask("Go on.", sessionId=session)
        sent = json.dumps(model.requests[-1].body)
        assert "Wrote apple." in sent and ("Wrote banana." in sent) == is_remembered
        shown = await editor.command("sessions.show", sessionId=session)
        assert any("cherry" in message["text"] for message in shown["messages"]) == is_remembered
        assert await editor.command("sessions.search", query="cherry")


async def test_a_conflict_leaves_both_as_they_are_and_an_abandoned_message_is_no_target(workspace, model):
    async with editor_on(workspace, model.env() | QUIET, rich=True) as editor:
        session, ids = await three_turns(editor, model)
        (workspace / "notes.txt").write_text("apple\nbanana\nmine\n")
        with pytest.raises(JsonRpcException, match=r"Nothing was changed, because notes\.txt"):
            await editor.command("rewind")
        assert (await editor.command("rewind", what="conversation"))["prompt"] == "Note cherry."
        with pytest.raises(JsonRpcException, match=f"The latest that do: {ids[0]}, {ids[1]}\\."):
            await editor.command("rewind", sessionId=session, messageId=ids[2])
    assert (workspace / "notes.txt").read_text() == "apple\nbanana\nmine\n"


async def test_the_command_goes_back_one_turn_at_a_time_and_redo_returns_the_files(workspace, model):
    async with editor_on(workspace, model.env() | QUIET, rich=True) as editor:
        await three_turns(editor, model)
    for command, notes in (("rewind", "apple\nbanana\n"), ("rewind", "apple\n"), ("redo", "apple\nbanana\n")):
        done = await asyncio.to_thread(nightdesk, workspace, command)
        assert (workspace / "notes.txt").read_text() == notes, done
