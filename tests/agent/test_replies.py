"""What happens around the calls of one reply: one review, a rejection, errors after edits and renames."""

import asyncio
import sys

import pytest

from tools.drivers.lsp_client import editor_on, until
from tools.scripted.model import Say

NAMES = [f"f{number}.py" for number in range(5)]


@pytest.fixture
def files(workspace):
    for name in NAMES:
        (workspace / name).write_text("one = 1\ntwo = 2\nthree = 3\n")
    return lambda: [(workspace / name).read_text() for name in NAMES]


def edit(path, old, new):
    return "edit_file", {"path": path, "old": old, "new": new}


def shell(command):
    return "shell", {"command": command}


def outcomes(editor):
    return [event["outcome"] for event in editor.of("toolEnd")]


@pytest.mark.parametrize("rich", [True, False])
async def test_a_refactor_of_thirteen_edits_and_five_commands_takes_six_prompts(
    workspace, files, model, rich
):
    edits = [edit(name, word, word.upper()) for name in NAMES for word in ("one", "two", "three")][:13]
    calls = [call for n in range(5) for call in (*edits[3 * n : 3 * n + 3], shell(f"touch done{n}"))]
    model.script = [Say(calls=calls), Say("Done.")]
    async with editor_on(workspace, model.env(), rich=rich) as editor:
        await editor.ask()
    assert outcomes(editor) == ["ok"] * 18 and len(editor.questions) == 6
    assert files() == ["ONE = 1\nTWO = 2\nTHREE = 3\n"] * 4 + ["ONE = 1\ntwo = 2\nthree = 3\n"]
    if rich:
        assert [file["after"] for file in editor.questions[0]["files"]] == files()


async def test_edits_can_be_accepted_by_file_and_the_model_hears_why_not_the_rest(workspace, files, model):
    calls = [edit(name, word, word.upper()) for name in NAMES[:2] for word in ("one", "two")]
    model.script = [Say(calls=[*calls, shell("touch ran")]), Say("Done.")]
    async with editor_on(workspace, model.env() | {"NIGHTDESK_REVIEW_INTERVAL": "0"}, rich=True) as editor:
        editor.answer = lambda q: {"decision": "once", "files": [q["files"][1]["path"]], "reason": "Not f0."}
        await editor.ask()
    assert outcomes(editor) == ["rejected", "skipped", "ok", "ok", "skipped"] and len(editor.questions) == 1
    assert files()[:2] == ["one = 1\ntwo = 2\nthree = 3\n", "ONE = 1\nTWO = 2\nthree = 3\n"]
    assert "Not f0." in model.requests[1].results[0] and not (workspace / "ran").exists()


async def test_an_edit_that_a_command_has_made_into_another_asks_again(workspace, files, model):
    everywhere = ("edit_file", {"path": "f1.py", "old": "two", "new": "TWO", "all": True})
    model.script = [Say(calls=[edit("f0.py", "one", "1"), shell("echo 'twofold = 4' >> f1.py"), everywhere])]
    async with editor_on(workspace, model.env(), rich=True) as editor:
        await editor.ask()
    assert [question["kind"] for question in editor.questions] == ["edit", "command", "edit"]
    assert "+TWOfold" in editor.questions[2]["detail"]


async def test_a_rejection_stops_the_reply(workspace, model):
    model.script = [Say(calls=[shell(f"touch made{number}") for number in range(10)]), Say("Done.")]
    async with editor_on(workspace, model.env(), rich=True) as editor:
        editor.answer = lambda question: "Use mkdir." if "made2" in question["subject"] else "once"
        assert (await editor.ask())["stop"] == "done"
    assert outcomes(editor) == ["ok", "ok", "rejected", *["skipped"] * 7] and len(editor.questions) == 3
    assert "Use mkdir." in model.requests[1].results[2]


async def test_a_call_that_was_cancelled_at_its_question_never_ran(workspace, model):
    model.script = [Say(calls=[shell("touch a"), shell("touch b")])]
    async with editor_on(workspace, model.env(), rich=True) as editor:
        editor.answer = lambda question: asyncio.Event().wait()
        asking = asyncio.create_task(editor.ask())
        await until(lambda: editor.questions)
        await editor.command("cancel")
        await editor.ask("Go on.", sessionId=(await asking)["sessionId"])
    assert outcomes(editor) == ["skipped"]
    assert ["never ran" in result for result in model.requests[-1].results] == [True, True]


async def test_new_errors_in_any_file_are_heard_once_and_late_ones_with_the_next_step(
    workspace, files, model
):
    def error(name, message, line=1):
        return {"path": str(workspace / name), "message": message, "line": line}

    def errors(params):
        found = [error("f3.py", "old", 1 + ("ONE" in files()[0]))]
        found += [error("f4.py", "one is not defined", 7)] * ("ONE" in files()[0])
        return found + [error("f2.py", "slow")] * (len(model.requests) > 1)

    reads = [Say(calls=[("read_file", {"path": name})]) for name in NAMES[:2]]
    model.script = [Say(calls=[edit("f0.py", "one", "ONE"), edit("f1.py", "one", "ONE")]), *reads]
    async with editor_on(workspace, model.env(), rich=True, languages=True) as editor:
        editor.errors = errors
        await editor.ask()
    heard = [result.partition("new errors:\n")[2] for result in model.requests[-1].results]
    assert heard == ["", "f4.py:7: one is not defined", "f2.py:1: slow", ""]


async def test_the_users_formatter_runs_after_edits_and_before_the_test(workspace, files, model):
    upper = f'{sys.executable} -c "import sys; p = sys.argv[1]; '
    upper += "t = open(p).read(); open(p, 'w').write(t.title())\""
    calls = [edit("f0.py", "1", "11"), shell("cat f0.py"), edit("f0.py", "Two", "Deux")]
    model.script = [Say(calls=calls)]
    async with editor_on(workspace, model.env(), options={"formatter": upper, "approval": "edits"}) as editor:
        await editor.ask()
    assert (
        "formatter changed f0.py" in model.requests[1].results[0]
        and "One = 11" in model.requests[1].results[1]
    )
    assert files()[0] == "One = 11\nDeux = 2\nThree = 3\n"


async def test_the_model_is_told_its_mode_the_date_and_the_branch_and_then_only_changes(workspace, model):
    async with editor_on(workspace, model.env(), rich=True, options={"approval": "plan"}) as editor:
        session = (await editor.ask("Hello."))["sessionId"]
        await editor.ask("Thanks.", sessionId=session)
        assert editor.of("turnEnd")[-1]["plan"]

        async def switch(question):
            await editor.command("configure", sessionId=session, approval="edits")
            return "once"

        editor.answer, model.script = switch, [Say(calls=[shell("touch a")]), Say("Done.")]
        await editor.command("plan.accept", sessionId=session)
    first, second, accepted, switched = model.requests
    assert all(word in first.system for word in ("Mode: plan", "Date: 20", "Branch: main"))
    assert second.last_user == "Thanks."
    assert "Mode: ask" in accepted.last_user and "Branch" not in accepted.last_user
    assert "Mode: edits" in switched.results[-1] and (workspace / "a").exists()


def spans(workspace, names, line, start, end, text):
    place = {"line": line, "character": start, "endLine": line, "endCharacter": end, "newText": text}
    return {"places": [{"path": str(workspace / name), **place} for name in names]}


@pytest.mark.parametrize("answer", ["once", "only one"])
async def test_a_rename_is_one_question_and_one_change(workspace, model, answer):
    for name in NAMES:
        (workspace / name).write_bytes("# two\r\nx = '😀'; two = 2\r\n".encode())
    model.script = [
        Say(calls=[("symbol", {"action": "rename", "path": "f0.py", "name": "two", "new_name": "deux"})])
    ]
    queries = []
    async with editor_on(workspace, model.env(), rich=True, languages=True) as editor:
        editor.symbol = lambda query: queries.append(query) or spans(workspace, NAMES, 1, 10, 13, "deux")
        editor.answer = lambda q: (
            "once" if answer == "once" else {"decision": "once", "files": [q["files"][0]["path"]]}
        )
        await editor.ask()
        renamed = {(workspace / name).read_bytes().decode() for name in NAMES}
        await editor.command("undo")
    assert (queries[0]["line"], queries[0]["character"], len(editor.questions)) == (1, 10, 1)
    assert renamed == {f"# two\r\nx = '😀'; {'deux' if answer == 'once' else 'two'} = 2\r\n"}
    assert all("deux" not in (workspace / name).read_text() for name in NAMES)


async def test_the_symbol_tool_lists_places_moves_files_and_refuses_what_is_unsafe(workspace, files, model):
    (workspace / ".env").write_text("two = hunter2hunter2\n")
    asked = [
        {"action": "references", "path": "f0.py", "name": "two"},
        {"action": "rename", "path": "f0.py", "name": "two", "new_name": "x"},
        {"action": "rename", "path": "f0.py", "name": "two", "new_name": "x"},
        {"action": "rename", "path": "f0.py", "new_name": "lib/g.py"},
    ]
    answers = [
        {
            "places": [
                *spans(workspace, NAMES[:1], 1, 0, 3, "")["places"],
                {"path": str(workspace / ".env"), "line": 0},
            ]
        },
        spans(workspace, NAMES, 0, 0, 3, "x"),
        spans(workspace, ["f0.py", "../outside.py"], 1, 0, 3, "x"),
        spans(workspace, ["f1.py"], 0, 0, 0, "import lib.g\n"),
    ]
    model.script = [Say(calls=[("symbol", arguments)]) for arguments in asked]
    async with editor_on(workspace, model.env(), rich=True, languages=True) as editor:
        editor.symbol = lambda query: answers.pop(0)
        await editor.ask()
    listed, outdated, outside, moved = model.requests[-1].results
    assert (
        listed == ".env:1:\nf0.py:2:two = 2"
        and "out of date" in outdated
        and "outside the workspace" in outside
    )
    assert moved.startswith("Moved f0.py to lib/g.py") and not (workspace / "f0.py").exists()
    assert (workspace / "lib/g.py").read_text() == "one = 1\ntwo = 2\nthree = 3\n"
    assert (workspace / "f1.py").read_text().startswith("import lib.g\none")


async def test_the_symbol_tool_is_offered_only_where_it_is_served_and_the_prompt_stays_small(
    workspace, model
):
    async with editor_on(workspace, model.env(), rich=True) as editor:
        await editor.ask("Hello.")
    assert "symbol" not in model.requests[0].tools and len(model.requests[0].raw) / 4 <= 2_000
