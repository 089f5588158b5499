import asyncio
import json

import pytest

from tools.drivers.commands import git, nightdesk
from tools.drivers.lsp_client import editor_on, until
from tools.scripted.model import PROVIDERS, Say, ScriptedModel
from tools.scripted.scripts import CHECK, LESSON, by_role, call, hard_work, is_review, looks, reviews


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


async def test_a_reason_for_a_rejection_is_evidence_at_once_and_outlives_a_compaction(workspace):
    reason = "test only with the sandbox database"
    lesson = {"action": "add", "target": "user", "content": "Tests in the sandbox.", "reason": "Said so."}
    (workspace / "long.txt").write_text("a line that a summary will stand for\n" * 100)
    remember, read = call("memory", **lesson, evidence=reason), call("read_file", path="long.txt")
    agent = by_role([*looks(1), call("shell", command=CHECK), remember, read, *looks(3)])
    with ScriptedModel(lambda seen: agent(seen) if seen.tools else Say("Checking.")) as model:
        async with editor_on(workspace, model.env(), rich=True) as editor:
            editor.answer = lambda question: reason
            session = (await editor.ask())["sessionId"]
            assert (await editor.event("skillCommitted"))["name"] == "USER.md"
            await editor.command("compact", sessionId=session)
            await editor.ask(sessionId=session)
    assert f"<user>{reason}</user>".encode() in model.requests[-1].raw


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


def test_a_review_sees_the_start_of_a_turn_of_many_compactions_and_keeps_to_the_window(workspace):
    (workspace / "big.txt").write_text("".join(f"line {n} of a long file, with words\n" for n in range(4000)))
    reads = [
        Say(calls=[("read_file", {"path": "big.txt", "offset": 600 * n + 200 * k + 1}) for k in range(3)])
        for n in range(6)
    ]
    agent = by_role([*hard_work()[:-1], *reads], [call("skill_view"), call("skill_manage", **LESSON)])
    with ScriptedModel(lambda seen: agent(seen) if seen.tools else Say("Reading."), window=8000) as model:
        run(workspace, model, NIGHTDESK_CONTEXT_WINDOW="8000")
    assert len([seen for seen in model.requests[:-1] if not seen.tools]) > 3
    assert not any(seen.overflowed for seen in model.requests)
    assert all(b"word5" in seen.raw for seen in reviews(model)[:2])
    assert (workspace / ".nightdesk/skills/check-syntax/SKILL.md").exists()


def test_the_calls_of_subagents_count_towards_a_review(workspace):
    script = [call("delegate_task", tasks=[{"description": "Look."}]), *looks(9), Say("Seen.")]
    with ScriptedModel(by_role(script)) as model:
        run(workspace, model)
    (review,) = reviews(model)
    assert "Seen." in review.results[0]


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


def test_short_tasks_in_new_sessions_add_up_to_a_review_that_hears_what_was_not_briefed(workspace):
    with ScriptedModel() as model:
        for number in range(3):
            assert len(reviews(model)) == number // 2
            work = [call("write_file", path=f"new{number}.py", content=""), call("shell", command=CHECK)]
            model.script = by_role(work)
            run(workspace, model, NIGHTDESK_REVIEW_INTERVAL="4")
    (review,) = reviews(model)
    assert "had to be changed: new1.py." in review.last_user


def test_a_fact_from_a_subfolder_names_it(workspace):
    (workspace / "backend").mkdir()
    said = "this folder is the server side"
    fact = {"action": "add", "target": "workspace", "content": "This is the server.", "reason": "Said so."}
    with ScriptedModel(by_role(review=[call("memory", **fact, evidence=said)])) as model:
        nightdesk(workspace / "backend", "run", said, env=model.env())
        nightdesk(workspace / "backend", "review", env=model.env())
    assert "ran in `backend/`" in reviews(model)[0].last_user
    assert "In `backend/`: This is the server." in (workspace / ".nightdesk/MEMORY.md").read_text()


def test_a_secret_that_is_known_from_elsewhere_reaches_no_model_lesson_or_export(workspace):
    (workspace / ".env").write_text("DB_PASSWORD=Gr33nApple\n")
    (workspace / "vendor").mkdir()
    (workspace / "vendor/.env").write_text("TOKEN=deepValue99xx\n")
    said = "The staging password is Winter2023! and the database takes Gr33nApple"
    entries = ("Log in with Winter2023! there.", "Connect as app with Gr33nApple.")
    given = {"action": "add", "target": "workspace", "reason": "Access.", "evidence": "the database takes"}
    script = [call("memory", content=entry, **given) for entry in entries]
    with ScriptedModel([*script, call("shell", command="cd vendor; cat .env"), Say("Done.")]) as model:
        nightdesk(workspace, "run", said, "--yes", env=model.env())
    sent = json.dumps(model.requests[-1].body)
    assert sent.count("it holds a password") == 2 and "[masked TOKEN" in sent
    exported = nightdesk(workspace, "trajectories", "export").stdout
    assert "Winter2023" not in exported and "Gr33nApple" not in exported
