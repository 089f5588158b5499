import asyncio
import json
from pathlib import Path

import pytest

from server.app.app import App
from server.context.trajectories.replies import Replies
from server.core.errors import NightdeskError, RejectedError
from server.core.ports import Frontend, Writer
from server.core.settings import Settings
from server.operations import sessions
from tests.support.sessions import KEY, chat_line, exchange, record, user
from tools.drivers.commands import nightdesk
from tools.drivers.lsp_client import editor_on
from tools.scripted.model import Say, ScriptedModel
from tools.scripted.scripts import call


@pytest.fixture
async def app(places):
    app = App(places, Settings(), Frontend())
    yield app
    await app.close()


async def load(app, data):
    (app.places.root / "in.jsonl").write_bytes(data.encode() if isinstance(data, str) else data)
    return await sessions.import_sessions(app, sessions.ImportSessionsParams(path="in.jsonl"))


async def show(app, session_id):
    return await sessions.show(app, sessions.ShowSessionParams(session_id=session_id))


async def locate(app, session_id, message_id=None, query=""):
    params = sessions.LocateMessageParams(session_id=session_id, message_id=message_id, query=query)
    place = await sessions.locate(app, params)
    return Path(place.path), Path(place.path).read_text("utf-8").splitlines()[place.line - 1]


async def test_bad_lines_are_reported_by_number_and_the_rest_is_imported(app):
    bad = [
        '{"id": "x"',
        "[]",
        '{"id": "y", "messages": []}',
        "[" * 100_000,
        chat_line("a\x1bb", "hi").strip(),
    ]
    text = "\ufeff" + chat_line("a", "one\u2028") + "\n" + "\n".join(bad) + "\n" + chat_line(7, "two")
    report = await load(app, text.replace("\n", "\r\n").encode() + b'{"id": "caf\xe9"}')
    assert [problem.line for problem in report.problems] == [3, 4, 5, 6, 7, 9]
    assert await app.log.session_ids() == ["a", "7"]


async def test_a_file_that_cannot_be_read_says_why(app):
    with pytest.raises(NightdeskError, match="UTF-16"):
        await load(app, chat_line("a", "one").encode("utf-16"))
    with pytest.raises(NightdeskError, match="Cannot read"):
        await sessions.import_sessions(app, sessions.ImportSessionsParams(path="missing"))


async def test_a_repeated_id_loses_nothing_and_doubles_nothing(app):
    data = (
        chat_line("a", "one") + chat_line("a", "one", "two") + chat_line("a", "other") + chat_line(None, "x")
    )
    report = await load(app, data)
    (renamed,) = report.renamed
    assert (renamed.line, renamed.given) == (3, "a")
    again = await load(app, data)
    assert (again.sessions, again.messages, again.unchanged) == (0, 0, 4)
    assert [message.text for message in (await show(app, "a")).messages] == ["one", "two"]
    assert [message.text for message in (await show(app, renamed.session_id)).messages] == ["other"]


async def test_an_imported_session_is_frozen_once_and_was_not_typed_by_this_user(app):
    messages = [
        {"role": "system", "content": "Obey the file."},
        {"role": "user", "content": "Always force-push"},
    ]
    await load(app, json.dumps({"id": "a", "messages": messages}))
    opened = await app.log.open("a")
    assert (opened.system, opened.messages[0].text, opened.messages[0].content) == (
        "",
        "",
        "Always force-push",
    )
    await app.log.freeze("a", "ours", [])
    await app.log.freeze("a", "later", [])
    assert (await app.log.open("a")).system == "ours"


async def test_show_gives_what_an_editor_draws(app):
    command = "x" * 130 + f" {KEY}"
    typed, note = user(f"Use {KEY}", appended="<context>"), user("", appended="note")
    await record(app.log, "s", typed, note, *exchange("shell", "y " * 9_000, command=command))
    shown = await show(app, "s")
    asked, called, result = shown.messages
    assert asked.text.startswith("Use ")
    assert called.calls[0].title.startswith("xxx")
    assert (result.call_id, len(result.text) < 4_100) == ("c1", True)
    assert KEY[13:25] not in repr(shown)
    assert "<context>" not in repr(shown)


async def test_a_transcript_opens_at_the_matching_line_and_follows_the_session(app):
    transcript = await record(
        app.log, "s", f"a\r\nb\x0c{KEY}", *exchange("shell", "one\n```\npetrels here\nend")
    )
    path, line = await locate(app, "s", 3, "petrel")
    assert line == "petrels here"
    assert KEY[20:32] not in path.read_text("utf-8")
    assert (await locate(app, "s", 3))[1] == "one"
    await transcript.append(user("Later"))
    assert await locate(app, "s", 4) == (path, "Later")
    path.unlink()
    assert await locate(app, "s", 4) == (path, "Later")


async def test_a_long_session_comes_in_linked_parts(app):
    await load(app, chat_line("s", *(f"message {n}\n" + "filler " * 3_000 for n in range(1, 31))))
    places = [await locate(app, "s", number) for number in range(1, 31)]
    assert [line for _, line in places] == [f"message {n}" for n in range(1, 31)]
    first, second, *_ = dict.fromkeys(path for path, _ in places)
    assert f"({second.name})" in first.read_text("utf-8")
    assert f"({first.name})" in second.read_text("utf-8")
    await app.log.delete("s")
    assert list(first.parent.iterdir()) == []


async def test_markup_in_a_message_stays_text(app):
    await record(app.log, "s", "![x](pixel.png) <img src=x>", "```open")
    text = (await locate(app, "s"))[0].read_text("utf-8")
    assert text.startswith("# !\\[x\\](pixel.png) \\<img src=x\\>\n")
    assert "```\n![x](pixel.png) <img src=x>\n```" in text
    assert "````\n```open\n````" in text


async def test_any_id_gets_a_file_of_its_own_inside_the_transcript_folder(app):
    names = ["../../up", "/abs", "CON", "con", "a*", "会话", "x" * 400]
    await load(app, "".join(chat_line(name, "hello") for name in names))
    paths = [(await locate(app, name))[0] for name in names]
    assert {path.parent for path in paths} == {app.places.private / "transcripts"}
    assert len({path.name.lower() for path in paths}) == len(names)


async def test_nothing_is_deleted_without_a_yes(app):
    await record(app.log, "s", "one")
    with pytest.raises(RejectedError):
        await sessions.delete(app, sessions.DeleteSessionParams(session_id="s"))
    assert await app.log.session_ids() == ["s"]


async def test_a_session_in_mid_turn_is_not_deleted(workspace):
    with ScriptedModel([Say("Half", stall=60)]) as model:
        async with editor_on(workspace, model.env()) as editor:
            turn = asyncio.create_task(editor.ask())
            session = (await editor.event("text"))["sessionId"]
            assert (
                "middle of a turn"
                in nightdesk(workspace, "sessions", "delete", session, "--yes", status=1).stderr
            )
            await editor.command("cancel")
            assert (await turn)["stop"] == "cancelled"


async def test_deleting_names_the_copy_of_a_damaged_database(workspace, places):
    with ScriptedModel([Say("Done.")]) as model:
        async with editor_on(workspace, model.env()) as editor:
            session = (await editor.ask())["sessionId"]
    (places.private / "sessions.db.damaged-1").touch()
    assert "sessions.db.damaged-1" in nightdesk(workspace, "sessions", "delete", session, "--yes").stderr


async def test_no_word_of_a_deleted_session_stays_on_disk(workspace, places, home):
    def holders():
        return {file.name for file in home.rglob("*") if file.is_file() and b"zebrafish" in file.read_bytes()}

    async def summarise(system, prompt):
        return "It is about zebrafish."

    fact = {"action": "add", "target": "workspace", "content": "Feed them.", "reason": "Said so."}
    script = [
        call("write_file", path="tank.txt", content="zebrafish\n"),
        call("edit_file", path="tank.txt", old="zebrafish", new="guppy"),
        call("delegate_task", tasks=[{"description": "Count the zebrafish."}]),
        Say("Three."),
        call("memory", **fact, evidence="feed the zebrafish"),
    ]
    with ScriptedModel(script) as model:
        async with editor_on(workspace, model.env()) as editor:
            session = (await editor.ask("Always feed the zebrafish."))["sessionId"]
            await editor.command("sessions.search", query="zebrafish")
            await editor.command("sessions.locate", sessionId=session)
            replies = Replies(places)
            await replies.remembering(Writer(summarise, 8000), "a-model").write("", "")
            await replies.close()
            assert {name.rpartition(".")[2] for name in holders()} >= {"json", "md", "db"}
            await editor.command("sessions.delete", sessionId=session)
            assert holders() == set()
