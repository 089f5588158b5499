import pytest

from server.skills.library import Library
from server.skills.quoted_errors import quoted_errors
from server.skills.usage import SkillUsage
from tests.support.anchored import commit, replace, shop
from tests.support.learning import create, remember, write_skill
from tools.drivers.commands import git, nightdesk
from tools.drivers.lsp_client import editor_on, until
from tools.scripted.model import Say, ScriptedModel
from tools.scripted.scripts import by_role, call, reviews

RENAMED = "load_rates was renamed to read_rates in shop/rates.py"


@pytest.fixture
def library(places):
    shop(places.root)
    return Library(places)


def results(editor):
    return [event["result"] for event in editor.of("toolEnd")]


async def test_a_result_names_the_skill_for_a_file_or_an_error_once_a_session(library, workspace):
    create(library, "prices", "Call `load_rates()` once.")
    create(library, "imports", "If it fails with `No module named 'tariffs'`, build first.")
    read, failing = call("read_file", path="./shop/rates.py"), call("shell", command="python3 -m tariffs.x")
    script = [call("read_file", path="calc.py"), read, read, failing, failing, Say("Done.")]
    with ScriptedModel([*script, read, Say("Done."), read, Say("Done.")]) as model:
        async with editor_on(workspace, model.env()) as editor:
            session = (await editor.ask())["sessionId"]
        assert ["[The skill prices " in text for text in results(editor)] == [
            False,
            True,
            False,
            False,
            False,
        ]
        assert ["[The skill imports " in text for text in results(editor)] == [
            False,
            False,
            False,
            True,
            False,
        ]
        async with editor_on(workspace, model.env()) as editor:
            await editor.ask(sessionId=session)
            await editor.ask()
        assert ["[The skill " in text for text in results(editor)] == [False, True]


async def test_reads_side_by_side_each_name_their_skills_and_none_is_crowded_out(library, workspace):
    for number in range(4):
        create(library, f"prices-{number}", "Call `load_rates()` once.")
    create(library, "view", "Mind `PriceView`.")
    reads = [("read_file", {"path": path}) for path in ("shop/rates.py", "web/app.ts")]
    with ScriptedModel([Say(calls=reads), Say(calls=reads), Say("Done.")]) as model:
        async with editor_on(workspace, model.env()) as editor:
            await editor.ask()
    named = [text.count("[The skill ") for text in results(editor)]
    assert (sorted(named[:2]), sorted(named[2:])) == ([1, 3], [0, 1])


def test_only_telling_quotes_count_as_errors():
    text = 'Catch `ValueError`, `make it all now`.\nIt prints "port <n> is not free yet", `EADDRINUSE`.'
    block = "\n```\nexcept FileNotFoundError:\nfatal: bad object here\n```\n`FileNotFoundError`"
    assert quoted_errors(text + block) == ["is not free yet", "eaddrinuse", "fatal: bad object here"]


def repair(name, evidence, old="load_rates"):
    return call(
        "skill_manage",
        action="patch",
        name=name,
        old=old,
        new="read_rates",
        reason="renamed",
        evidence=evidence,
    )


@pytest.mark.parametrize("evidence", [RENAMED, "load_rates"])
async def test_the_model_is_warned_and_the_review_may_repair_that_skill_only(library, workspace, evidence):
    create(library, "prices", "Call `load_rates()` once.")
    create(library, "other", "Be quick.")
    replace(workspace, "shop/rates.py", "load_rates", "read_rates")
    review = [repair("other", evidence, "quick"), repair("prices", evidence)]
    with ScriptedModel(by_role([call("skill_view", name="prices")], review)) as model:
        async with editor_on(workspace, model.env()) as editor:
            session = (await editor.ask("Follow /prices"))["sessionId"]
            done = await editor.command("review", sessionId=session)
    assert RENAMED in model.requests[0].last_user
    assert RENAMED in results(editor)[0]
    assert f"- prices, line 6: {RENAMED}" in reviews(model)[0].last_user
    assert [made["name"] for made in done["commits"]] == ["prices"]
    assert library.stale(library.skills()) == {}


async def test_a_broken_reference_is_no_evidence_for_the_rest_of_its_page(library, workspace):
    create(library, "prices", "- Call `load_rates()` once.\n- Be quick with `PriceView` and `total()`.")
    remember(library, "Rates come from `load_rates()`.")
    remember(library, "Deploy on Mondays.")
    replace(workspace, "shop/rates.py", "load_rates", "read_rates")
    why = {"reason": "gone", "evidence": RENAMED}
    script = [
        repair("prices", RENAMED, "quick"),
        call("skill_manage", action="patch", name="prices", description="Use always.", **why),
        call("skill_manage", action="archive", name="prices", **why),
        call("memory", action="remove", target="workspace", old="Mondays", **why),
        call("memory", action="remove", target="workspace", old="Rates come\nMondays", **why),
        call("memory", action="remove", target="workspace", old="Rates come", **why),
        repair("prices", RENAMED),
    ]
    with ScriptedModel([*script, Say("Done.")]) as model:
        async with editor_on(workspace, model.env()) as editor:
            await editor.ask()
    assert [text.startswith("Saved") for text in results(editor)] == [False] * 5 + [True] * 2


@pytest.mark.parametrize("answer", ["once", "reject"])
async def test_harm_is_marked_though_the_session_never_goes_on(library, workspace, places, answer):
    create(library, "prices", "Be quick.")
    script = [call("skill_view", name="prices"), call("write_file", path="new.py", content="x = 1\n")]
    with ScriptedModel([*script, Say("Done.")]) as model:
        async with editor_on(workspace, model.env() | {"NIGHTDESK_APPROVAL": "ask"}) as editor:
            editor.answer = lambda question: answer
            session = (await editor.ask())["sessionId"]
            if answer == "once":
                await editor.command("undo", sessionId=session)
    usage = SkillUsage(places)
    assert (await usage.history()).counts["prices"].harmed == 1
    await usage.close()


async def test_a_background_commands_rewrite_is_not_the_users(library, workspace):
    line = "until [ -e go ]; do sleep 0.05; done; echo 'x = 2' > new.py"
    script = [
        call("write_file", path="new.py", content="x = 1\n"),
        call("shell", command=line, background=True),
    ]
    with ScriptedModel([*script, Say("Done."), Say("Done.")]) as model:
        async with editor_on(workspace, model.env()) as editor:
            session = (await editor.ask())["sessionId"]
            (workspace / "go").touch()
            await until(lambda: (workspace / "new.py").read_text() == "x = 2\n")
            await editor.ask("Go on.", sessionId=session)
    assert model.requests[3].last_user == "Go on."


def test_a_description_in_the_index_comes_with_its_warning(library, workspace):
    write_skill(library.places.store / "skills", "prices", "Be quick.", "How to call `load_rates`.")
    replace(workspace, "shop/rates.py", "load_rates", "read_rates")
    with ScriptedModel([Say("Done.")]) as model:
        nightdesk(workspace, "run", "Hello", env=model.env())
    assert f"prices is stale: {RENAMED}" in model.requests[0].system


async def test_nothing_is_rewritten_because_of_a_checkout(library, workspace):
    learned = create(library, "prices", "Call `load_rates()` once.").commit
    git(workspace, "switch", "-qc", "other")
    replace(workspace, "shop/rates.py", "load_rates", "read_rates")
    commit(workspace)
    with ScriptedModel(by_role([], [repair("prices", RENAMED)])) as model:
        async with editor_on(workspace, model.env()) as editor:
            await editor.command("review", sessionId=(await editor.ask())["sessionId"])
    assert RENAMED not in reviews(model)[0].last_user
    assert library.store.head() == learned


async def test_an_undo_that_was_redone_does_not_count_against_the_skill(library, workspace, places):
    create(library, "prices", "Be quick.")
    script = [call("skill_view", name="prices"), call("write_file", path="new.py", content="x = 1\n")]
    usage, harmed = SkillUsage(places), []
    with ScriptedModel([*script, Say("Done.")]) as model:
        async with editor_on(workspace, model.env() | {"NIGHTDESK_APPROVAL": "edits"}) as editor:
            await editor.ask()
            for command in ("undo", "redo", "undo"):
                await editor.command(command)
                harmed.append((await usage.history()).counts["prices"].harmed)
    await usage.close()
    assert harmed == [1, 0, 1]
