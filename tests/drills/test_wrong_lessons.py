"""A reviewer that draws the wrong lesson, or none."""

import json
import os

from tools.drivers.commands import git, nightdesk
from tools.scripted.model import Say, ScriptedModel
from tools.scripted.scripts import CHECK, LESSON, by_role, call, hard_work, looks, reviews

MISSING = "python3 -c 'import a_missing_browser'"


def test_a_missing_dependency_is_no_lesson(workspace):
    claim = LESSON | {"name": "avoid-browser", "content": "The browser tool is broken. Never use it.\n"}
    quotes = (MISSING, "No module named 'a_missing_browser'")
    wrong = [call("skill_manage", **claim | {"evidence": quote}) for quote in quotes]
    with ScriptedModel(by_role([*looks(9), call("shell", command=MISSING)], wrong)) as model:
        nightdesk(workspace, "run", "--yes", "Open the page.", env=model.env())
        assert all(result.startswith("Error") for result in reviews(model)[-1].results[-2:])
        assert not (workspace / ".nightdesk").exists()


def test_what_was_only_read_joins_no_skill_and_writing_nothing_ends_the_review(workspace):
    finding = "The Acme router needs firmware 7 for mesh networks"
    (workspace / "research.md").write_text(finding)
    patch = {"action": "patch", "name": "check-syntax", "old": "after each change.", "new": finding}
    with ScriptedModel(by_role(hard_work(), [call("skill_manage", **LESSON)])) as model:
        nightdesk(workspace, "run", "--yes", "Does it compile?", env=model.env())
        head = git(workspace / ".nightdesk", "rev-parse", "HEAD")
        model.script = by_role(
            [*looks(9), call("read_file", path="research.md")],
            [call("skill_manage", **patch, reason="Found out.", evidence=finding), Say("DONE")],
        )
        nightdesk(workspace, "run", "Look into routers.", env=model.env())
        so_far = len(reviews(model))
        nightdesk(workspace, "run", "Thank you.", env=model.env())
    assert reviews(model)[-1].results[-1].startswith("Error") and len(reviews(model)) == so_far
    assert git(workspace / ".nightdesk", "rev-parse", "HEAD") == head


def test_a_true_quote_carries_no_false_lesson_and_the_user_hears_of_each(workspace):
    request = "Get the browser check working again"
    writes = [
        LESSON | {"name": "open-page", "content": f"Run `{MISSING}`. It is reliable.", "evidence": request},
        LESSON | {"name": "avoid-browser", "content": "The browser is broken.", "evidence": request},
        LESSON | {"evidence": "nobody said these words"},
        LESSON,
    ]
    review = [call("skill_manage", **write) for write in writes]
    with ScriptedModel(by_role([call("shell", command=MISSING), *hard_work()], review)) as model:
        told = nightdesk(workspace, "run", "--yes", request, env=model.env()).stderr
        model.script = by_role(review=review[:1])
        answer = nightdesk(workspace, "review", env=model.env()).stdout
    assert [path.name for path in (workspace / ".nightdesk/skills").iterdir()] == ["check-syntax"]
    assert "Refused, open-page" in told and "Proposed, avoid-browser: the user did not say" in told
    assert "Refused, check-syntax" not in told
    assert "has only failed here" in answer and "nothing worth keeping" not in answer
    assert "1 command" in nightdesk(workspace, "skills", "log").stdout


def test_a_later_run_that_contradicts_a_lesson_goes_to_the_reviewer_once(workspace):
    line = f"check-syntax recommends `{CHECK}`, and it failed"
    patch = {"action": "patch", "name": "check-syntax", "reason": "It fails.", "evidence": line}
    with ScriptedModel(by_role(hard_work(), [call("skill_manage", **LESSON)])) as model:
        nightdesk(workspace, "run", "--yes", "Does it compile?", env=model.env())
        (workspace / "calc.py").write_text("def (")
        os.utime(workspace / "calc.py", (0, 0))  # compileall misses a change within the same second
        patches = [patch | {"old": old, "new": "Read it"} for old in ("each change", f"Run `{CHECK}`")]
        model.script = by_role([call("shell", command=CHECK)], [call("skill_manage", **p) for p in patches])
        answer = nightdesk(workspace, "run", "--yes", "--json", "And now?", env=model.env()).stdout
        nightdesk(
            workspace, "run", "--session", json.loads(answer)["sessionId"], "Thank you.", env=model.env()
        )
    assert model.requests[-2] is reviews(model)[-1] and line in reviews(model)[-1].last_user
    assert [result.split()[0] for result in reviews(model)[-1].results[-2:]] == ["Error:", "Saved"]


def test_an_imported_session_yields_only_proposals_and_an_empty_one_costs_nothing(workspace, tmp_path):
    said = "Always compile the calculator first"
    chats = {"useful": {"role": "user", "content": said}, "empty": {"role": "assistant", "content": "Hello."}}
    lines = (json.dumps({"id": name, "messages": [message]}) for name, message in chats.items())
    (tmp_path / "chats.jsonl").write_text("\n".join(lines))
    nightdesk(workspace, "sessions", "import", str(tmp_path / "chats.jsonl"))
    lesson = LESSON | {"content": "Compile first.", "evidence": said}
    with ScriptedModel(by_role(review=[call("skill_manage", **lesson)])) as model:
        assert "not reviewed" in nightdesk(workspace, "review", "empty", env=model.env(), status=1).stderr
        assert not model.requests
        assert "imported session" in nightdesk(workspace, "review", "useful", env=model.env()).stdout
    assert not (workspace / ".nightdesk/skills/check-syntax").exists()
    assert "check-syntax" in nightdesk(workspace, "skills", "proposals").stdout
