import pytest

from server.skills.library import Library
from server.skills.quoted_errors import quoted_errors
from tests.support.anchored import commit, replace, shop
from tests.support.commands import git
from tests.support.editor import editor_on
from tests.support.learning import create
from tests.support.scripted_model import Say, ScriptedModel
from tests.support.scripts import by_role, call, reviews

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
