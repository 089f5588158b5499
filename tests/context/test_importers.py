import json
import shutil
from pathlib import Path

import pytest

from server.context import importing
from server.context.importers import records as reading
from server.context.importers.folders import find_transcripts
from server.core.errors import NightdeskError
from server.core.messages import Message
from server.review.onboarding.commands import proven
from server.review.runs import runs_in
from tests.support import transcripts as given
from tests.support.sessions import record
from tests.support.transcripts import FAILS, ID, INJECTED, REQUEST, WORKS, claude_command, claude_line
from tools.drivers.commands import git, nightdesk

WRITERS = [given.claude, given.codex, given.pi, given.hermes]


@pytest.fixture(autouse=True)
def usual_folders(monkeypatch):
    for name in given.HOME_VARIABLES:
        monkeypatch.delenv(name, raising=False)


async def load(log, path):
    report = await log.importer(proven).add(path)
    assert not report.problems
    return report


async def only_session(log):
    (session,) = await log.session_ids()
    return await log.history(session), await log.get_state(session)


def typed(messages):
    return [message.text for message in messages if message.role == "user" and message.text]


def evidence(messages):
    return [text for message in messages for text in message.evidence]


@pytest.mark.parametrize("write", WRITERS)
async def test_the_users_own_transcript_has_typed_words_and_proven_commands(log, places, write):
    path = write(places.root)
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    assert [each.path for each in find_transcripts(places)] == [path]
    await load(log, path)
    messages, state = await only_session(log)
    assert (typed(messages), evidence(messages), state["imported"]) == ([REQUEST], [WORKS], "own")
    assert INJECTED in messages[0].appended
    commands = [json.loads(call.arguments)["command"] for message in messages for call in message.calls]
    assert commands == [FAILS, WORKS]
    assert [message.outcome for message in messages if message.role == "tool"] == ["failed", "ok"]
    assert messages[-1].text == "They pass."
    (info,) = await log.recent(5)
    assert (info.title, info.updated) == (REQUEST, "2025-03-04T05:06:07Z")
    again = await load(log, path)
    assert (again.messages, again.unchanged) == (0, 1)
    assert before == {file: file.read_bytes() for file in path.parent.iterdir()}


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("origin", ["a copy", "another workspace", "a repository inside"])
async def test_any_other_transcript_has_neither(log, places, tmp_path, write, origin):
    if origin == "a copy":
        path = Path(shutil.move(write(places.root), tmp_path))
    elif origin == "another workspace":
        path = write(tmp_path / "other")
    else:
        git(places.root, "init", "-q", "inner")
        path = write(places.root / "inner")
    assert not find_transcripts(places)
    await load(log, path)
    messages, state = await only_session(log)
    assert (typed(messages), evidence(messages), state["imported"]) == ([], [], "other")
    assert messages[0].content.startswith(REQUEST)


async def test_a_link_or_a_folder_in_the_checkout_is_not_the_users_own(places, monkeypatch):
    path = given.codex(places.root)
    planted = given.write_lines(places.root / ".codex/sessions/a.jsonl", given.codex_records(places.root))
    path.unlink()
    path.symlink_to(planted)
    assert not find_transcripts(places)
    monkeypatch.setenv("CODEX_HOME", str(places.root / ".codex"))
    assert not find_transcripts(places)


async def test_nobody_typed_in_a_chat_room_or_for_a_subagent(log, places):
    await load(log, given.hermes(places.root, "telegram"))
    assert not typed((await only_session(log))[0])
    given.claude(places.root)
    side = given.claude(
        places.root, [r | {"isSidechain": True} for r in given.claude_records(places.root)], "agent-a1"
    )
    assert (await load(log, side.parent)).sessions == 2
    assert not typed(await log.history(f"claude-{ID}-agent-a1"))
    assert await log.session_ids() == [f"hermes-{ID}", f"claude-{ID}"]


async def test_claude_codes_other_ways_to_hear_from_the_user(log, places):
    def queued(prompt, **more):
        return {
            "type": "attachment",
            "attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": prompt} | more,
        }

    root, refusal = places.root, "The user doesn't want to proceed. To tell you how, the user said:\n"
    records = [
        claude_line(root, "user", "<command-name>/fix</command-name>\n<command-args>the <b></command-args>"),
        claude_line(
            root, "user", "<command-name>/fix</command-name>\n<command-args>the tables</command-args>"
        ),
        *claude_command(root, 1, "make", f"{refusal}Use just\n\nNote: more follows.", True),
        *claude_command(root, 2, "cat notes", f"{refusal}{INJECTED}"),
        *claude_command(root, 3, "make serve", "Started", run_in_background=True),
        claude_line(root, "user", f"<bash-stdout></bash-stdout><bash-stderr>{INJECTED}</bash-stderr>"),
        claude_line(root, "user", f"<bash-stdout></bash-stdout>\n{INJECTED}</bash-stdout>"),
        queued("and the <my-button> too"),
        queued(INJECTED, origin={"kind": "peer"}),
        claude_line(root, "user", INJECTED, isCompactSummary=True),
        claude_line(root, "assistant", "Done."),
    ]
    await load(log, given.claude(root, records))
    messages, _ = await only_session(log)
    assert (typed(messages), evidence(messages)) == (
        ["/fix the tables", "and the <my-button> too"],
        ["Use just"],
    )


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ("cd api && make test 2>&1", ("make test 2>&1",)),
        ("make test | tail", ()),
        ("make test; echo done", ()),
        ("make test || true", ()),
        ("make test &", ()),
        ("echo make test", ()),
        ("! make test", ()),
    ],
)
def test_a_status_of_0_proves_only_what_it_depends_on(line, parts):
    assert proven(line) == parts


@pytest.mark.parametrize(
    ("line", "output", "counts"),
    [
        ("cd api && pytest -q 2>&1 | tail -5", "...\n== 3 passed, 1 xfailed in 0.1s ==", True),
        ("cargo test | tail", "test result: ok. 4 passed; 0 failed; 0 ignored", True),
        ("npm test | tee log", "Tests:       9 passed, 9 total\nTime: 1 s", True),
        ("python -m unittest 2>&1 | tail", "Ran 2 tests in 0.001s\n\nOK\n", True),
        ("pytest | tail", "1 failed, 3 passed in 0.1s", False),
        ("pytest | tail", "3 passed, 10 errors in 0.1s", False),
        ("pytest | tail", "no tests ran in 0.1s", False),
        ("make test | tail", "3 passed in 0.1s\nmake: *** [test] Error 1", False),
        ("cargo test | head", "test result: ok. 4 passed; 0 failed", False),
        ("pytest | grep passed | tail", "3 passed", False),
        ("pytest && make deploy | tail", "3 passed", False),
        ("cat log | make deploy && tail log", "3 passed", False),
        ("make deploy |", "3 passed", False),
    ],
)
async def test_a_piped_test_run_counts_if_its_output_ends_in_a_pass(log, places, line, output, counts):
    await load(log, given.claude(places.root, claude_command(places.root, 1, line, output)))
    assert [run.passed for run in runs_in((await only_session(log))[0])] == [True] * counts


@pytest.mark.parametrize(
    "records", [given.claude_records, given.codex_records, given.pi_records, given.hermes_records]
)
async def test_a_transcript_imported_after_each_line_ends_as_if_imported_once(
    log, tmp_path, monkeypatch, records
):
    lines, path = records(tmp_path), tmp_path / "growing.jsonl"
    monkeypatch.setattr(importing, "_BATCH_BYTES", 100)
    for count in range(2, len(lines) + 1):
        assert not (await load(log, given.write_lines(path, lines[:count]))).renamed
    messages, _ = await only_session(log)
    assert [message.outcome for message in messages if message.role == "tool"] == ["failed", "ok"]
    assert messages[-1].text == "They pass."


async def test_a_command_whose_result_is_hidden_counts_as_neither_passed_nor_failed(log, places):
    piped = claude_command(places.root, 1, "make test | tail")
    await load(
        log, given.claude(places.root, piped + claude_command(places.root, 2, "make && make it", "", True))
    )
    assert runs_in((await only_session(log))[0]) == []


async def test_a_session_that_went_on_in_both_places_loses_neither(log, places):
    records = given.claude_records(places.root)
    await load(log, given.claude(places.root, records))
    await (await log.open(f"claude-{ID}")).append(Message(role="user", text="Here"))
    for text in ("There", "Again"):
        records.append(claude_line(places.root, "user", text))
        await load(log, given.claude(places.root, records))
    histories = [typed(await log.history(session)) for session in await log.session_ids()]
    assert histories == [[REQUEST, "Here"], [REQUEST, "There", "Again"]]


async def test_an_old_transcript_does_not_become_the_latest_session(log, places):
    await record(log, "mine", "Work")
    await load(log, given.pi(places.root))
    assert (await log.recent(1))[0].session_id == "mine"


@pytest.mark.parametrize("form", ["lines", "list", "indented", "one"])
async def test_sharegpt_keeps_its_calls_in_any_layout(log, tmp_path, monkeypatch, form):
    monkeypatch.setattr(reading, "_CHUNK", 7)
    turns = [
        ("human", "Count [them], 名"),
        ("gpt", '<think>Hm</think>Yes.<tool_call>{"name": "count", "arguments": {"n": 1}}</tool_call>'),
        ("tool", '<tool_response>{"name": "count", "content": "7"}</tool_response>'),
        ("function_call", '{"name": "add", "arguments": "{}"}'),
        ("observation", "8"),
    ]
    one = {"id": "s", "conversations": [{"from": speaker, "value": value} for speaker, value in turns]}
    text = json.dumps(
        [one, one] if form in ("list", "indented") else one, indent=2 if form in ("indented", "one") else None
    )
    (tmp_path / "in.json").write_text(text, "utf-8-sig", newline="\r\n")
    await load(log, tmp_path / "in.json")
    messages, _ = await only_session(log)
    assert [m.content or m.calls[0].name for m in messages] == ["Count [them], 名", "Yes.", "7", "add", "8"]
    assert messages[1].calls[0].arguments == '{"n": 1}'


async def test_a_list_that_was_cut_short_keeps_what_came_before(log, tmp_path):
    (tmp_path / "in.json").write_text('[\n{"messages": [{"role": "user", "content": "a"}]},\n{"messages": [')
    report = await log.import_file(tmp_path / "in.json")
    assert (report.sessions, [problem.line for problem in report.problems]) == (1, [3])


async def test_a_hermes_export_may_hold_a_row_of_settings(log, tmp_path):
    path = given.write_lines(tmp_path / "in.jsonl", [{"id": "h", "messages": given.hermes_records(tmp_path)}])
    assert (await load(log, path)).messages == 7


async def test_an_empty_folder_says_so(log, tmp_path):
    with pytest.raises(NightdeskError, match="holds no transcript"):
        await log.import_file(tmp_path)


def test_a_folder_is_imported_with_what_was_left_out_named(workspace):
    for write in WRITERS:
        write(workspace)
    (Path.home() / ".codex/settings.json").write_text('{"theme": "dark"}')
    with (damaged := given.pi(workspace)).open("a") as file:
        file.write('{"type": "mess')
    done = nightdesk(workspace, "sessions", "import", str(Path.home()), status=1)
    assert "Imported 4 sessions" in done.stdout
    assert f"Skipped line 7 of {damaged}." in done.stderr
    assert "settings.json" in done.stderr
    assert len(json.loads(nightdesk(workspace, "sessions", "search", "petrel", "--json").stdout)) == 4
