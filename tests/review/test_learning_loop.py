import asyncio
import json

import pytest

from tests.support.commands import git, nightdesk
from tests.support.editor import editor_on, until
from tests.support.scripted_model import PROVIDERS, Say, ScriptedModel
from tests.support.scripts import CHECK, LESSON, by_role, call, hard_work, is_review, looks, reviews


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_ten_calls_then_the_reply_then_a_skill_commit(workspace, provider):
    head = git(workspace, "rev-parse", "HEAD")
    with ScriptedModel(by_role(hard_work(), [call("skill_manage", **LESSON)])) as model:
        async with editor_on(workspace, model.env(provider)) as editor:
            answer = await editor.ask("Does calc.py compile?")
            assert (answer["stop"], answer["text"]) == ("done", "It compiles.")
            assert len(editor.of("toolEnd")) == 10
            assert not editor.of("skillCommitted")

            committed = await editor.event("skillCommitted")
            await until(lambda: editor.of("status")[-1]["state"] == "idle")
            await editor.ask("Check the syntax of the calculator.", sessionId=answer["sessionId"])
            spent = {row["role"]: row["calls"] for row in await editor.command("usage")}

    parent, review, next_turn = model.requests[10], reviews(model)[0], model.requests[-1]
    assert review.cached == parent.tokens or review.cached > parent.tokens * 0.99
    assert (review.system, review.body["tools"]) == (parent.system, parent.body["tools"])
    assert review.messages[: len(parent.messages)] == parent.messages
    assert next_turn.messages[:-1] == review.messages[:-1]
    assert "check-syntax" in next_turn.last_user
    assert spent == {"agent": 12, "review": 2}

    entry = git(workspace / ".nightdesk", "log", "--author=review", "--format=%H%n%B")
    assert entry.startswith(f"{committed['commit']}\nskill(check-syntax): ")
    assert f"Origin: review\nSession: {answer['sessionId']}\nEvidence: " in entry
    assert any("check-syntax" in shown.message for shown in editor.client.messages)
    assert git(workspace, "rev-parse", "HEAD") == head
    assert ".nightdesk" not in git(workspace, "status", "--short")


def run(workspace, model, *arguments, status=0, **env):
    done = nightdesk(
        workspace, "run", "Work.", "--json", "--yes", *arguments, env=model.env() | env, status=status
    )
    return json.loads(done.stdout)


def test_the_count_carries_across_turns_and_restarts_and_starts_again_after_a_review(workspace):
    with ScriptedModel(
        by_role([*looks(6), Say("One."), Say("Chat."), *looks(4), Say("Two."), *looks(9)])
    ) as model:
        session = run(workspace, model)["sessionId"]
        run(workspace, model, "--session", session)
        assert not reviews(model)
        run(workspace, model, "--session", session)
        assert len(reviews(model)) == 1
        run(workspace, model, "--session", session)
        assert len(reviews(model)) == 1


def test_a_skill_that_the_agent_saves_itself_resets_the_count(workspace):
    with ScriptedModel(by_role([*hard_work()[:-1], call("skill_manage", **LESSON), *looks(2)])) as model:
        run(workspace, model)
    assert not reviews(model)
    assert "Origin: agent" in git(workspace / ".nightdesk", "log")


@pytest.mark.parametrize("setting", [{"NIGHTDESK_REVIEW_INTERVAL": "0"}, {"NIGHTDESK_APPROVAL": "plan"}])
def test_review_can_be_off(workspace, setting):
    with ScriptedModel(looks(12)) as model:
        run(workspace, model, **setting)
    assert not reviews(model)
    assert not (workspace / ".nightdesk").exists()


def test_the_reviewer_has_eight_steps_and_no_tool_but_the_learning_ones(workspace):
    attempts = [call("shell", command=f"touch escaped{n}") for n in range(20)]
    with ScriptedModel(by_role(hard_work(), attempts)) as model:
        run(workspace, model)
    assert len(reviews(model)) == 8
    assert "shell is not available" in reviews(model)[-1].results[-1]
    assert not list(workspace.glob("escaped*"))


def test_a_last_word_beside_a_write_saves_a_request_unless_the_write_fails(workspace):
    unproven, proven = ([("skill_manage", LESSON | {"evidence": quote})] for quote in ("make release", CHECK))
    with ScriptedModel(by_role(hard_work(), [Say("DONE", unproven), Say("DONE", proven)])) as model:
        run(workspace, model)
    assert len(reviews(model)) == 2
    assert (workspace / ".nightdesk/skills/check-syntax/SKILL.md").exists()


def test_the_daily_cap_holds_a_review_back(workspace, home):
    home.mkdir()
    (home / "config.toml").write_text("background_daily_tokens = 100\n")
    with ScriptedModel(by_role(hard_work() + hard_work())) as model:
        run(workspace, model)
        done = nightdesk(workspace, "run", "Work.", "--yes", env=model.env())
    assert len(reviews(model)) == 1
    assert "daily cap" in done.stderr


def test_the_reviewer_is_told_what_the_user_took_back(workspace):
    learn = [call("skill_manage", **LESSON), Say("DONE")]
    with ScriptedModel(by_role(hard_work() + hard_work(), learn + learn)) as model:
        run(workspace, model)
        nightdesk(workspace, "skills", "revert", "check-syntax")
        run(workspace, model)
    assert "skill(check-syntax)" in reviews(model)[2].last_user
    assert not (workspace / ".nightdesk/skills/check-syntax/SKILL.md").exists()


async def test_ten_turns_of_chat_make_a_review_due(workspace):
    with ScriptedModel() as model:
        async with editor_on(workspace, model.env()) as editor:
            session = None
            for number in range(10):
                session = (await editor.ask(f"Remark {number}.", sessionId=session))["sessionId"]
            await until(lambda: reviews(model))
    assert model.requests.index(reviews(model)[0]) == 10


async def test_a_cancelled_turn_does_not_lose_the_review(workspace):
    with ScriptedModel(by_role([*looks(10), Say("Half", stall=60)])) as model:
        async with editor_on(workspace, model.env()) as editor:
            turn = asyncio.create_task(editor.ask())
            await editor.event("text")
            await editor.command("cancel")
            await editor.ask("Thanks.", sessionId=(await turn)["sessionId"])
            await until(lambda: reviews(model))
    assert is_review(model.requests[-1])


@pytest.mark.parametrize("same_session", [True, False])
async def test_no_turn_waits_for_a_review_and_one_cut_short_stays_due(workspace, same_session):
    script = by_role(hard_work(), [Say("Hm", stall=60), call("skill_manage", **LESSON)])
    with ScriptedModel(script) as model:
        async with editor_on(workspace, model.env()) as editor:
            session = (await editor.ask())["sessionId"]
            await until(lambda: reviews(model))
            assert (await editor.ask(sessionId=session))["stop"] == "done"
            assert len(reviews(model)) == 1
        async with editor_on(workspace, model.env()) as editor:
            await editor.ask(sessionId=session if same_session else None)
            assert (await editor.event("skillCommitted"))["sessionId"] == session


async def test_a_rejected_edit_makes_a_review_due_and_its_reason_is_evidence(workspace):
    reason = "we never rename public functions"
    lesson = {"action": "add", "target": "workspace", "content": "Keep public names.", "reason": "Said so."}
    script = by_role(
        [call("edit_file", path="calc.py", old="add", new="plus")],
        [call("memory", **lesson, evidence=reason)],
    )
    with ScriptedModel(script) as model:
        async with editor_on(workspace, model.env(), rich=True) as editor:
            editor.answer = lambda question: reason
            session = (await editor.ask())["sessionId"]
            await editor.ask("Leave it.", sessionId=session)
            assert (await editor.event("skillCommitted"))["name"] == "MEMORY.md"
    assert "Keep public names." in (workspace / ".nightdesk/MEMORY.md").read_text()


async def test_a_due_review_sees_what_a_compaction_took_away(workspace):
    (workspace / "big.txt").write_text(
        "".join(f"line {n} of a long file, with some words\n" for n in range(4000))
    )
    reads = [call("read_file", path="big.txt", offset=100 * n + 1, limit=100) for n in range(14)]
    agent = by_role([*looks(9), call("shell", command=CHECK), *reads])
    with ScriptedModel(lambda seen: agent(seen) if seen.tools else Say("## Active Task\nReading.")) as model:
        async with editor_on(workspace, model.env() | {"NIGHTDESK_CONTEXT_WINDOW": "16000"}) as editor:
            assert (await editor.ask())["stop"] == "done"
            await until(lambda: reviews(model))
            assert editor.of("compaction")
    assert b"word5" in reviews(model)[0].raw
    assert b"CONTEXT COMPACTION" not in reviews(model)[0].raw


async def test_two_editors_learn_in_one_workspace_without_git(tmp_path):
    (tmp_path / "calc.py").write_text("x = 1\n")

    async def learn(name, content):
        lesson = LESSON | {"name": name, "content": content}
        with ScriptedModel(by_role(hard_work()[-2:], [call("skill_manage", **lesson)])) as model:
            async with editor_on(tmp_path, model.env()) as editor:
                return await editor.command("review", sessionId=(await editor.ask())["sessionId"])

    results = await asyncio.gather(learn("first", "Compile it."), learn("second", "Look for typos."))
    log = git(tmp_path / ".nightdesk", "log", "--format=%H")
    assert all(result["commits"][0]["commit"] in log for result in results)
