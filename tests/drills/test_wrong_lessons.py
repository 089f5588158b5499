"""A reviewer that draws the wrong lesson, or none."""

from tools.drivers.commands import git, nightdesk
from tools.scripted.model import Say, ScriptedModel
from tools.scripted.scripts import CHECK, LESSON, by_role, call, hard_work, looks, reviews

MISSING = "python3 -c 'import a_missing_browser'"


def test_a_missing_dependency_is_no_lesson_and_a_later_success_corrects_a_claim(workspace):
    claim = LESSON | {"name": "avoid-browser", "content": "The browser tool is broken. Never use it.\n"}
    quotes = (MISSING, "No module named 'a_missing_browser'")
    wrong = [call("skill_manage", **claim | {"evidence": quote}) for quote in quotes]
    with ScriptedModel(by_role([*looks(9), call("shell", command=MISSING)], wrong)) as model:
        nightdesk(workspace, "run", "--yes", "Open the page.", env=model.env())
        assert all(result.startswith("Error") for result in reviews(model)[-1].results[-2:])
        assert not (workspace / ".nightdesk").exists()

        stale = LESSON | {"content": "Compiling does not work here.\n"}
        mended = LESSON | {"action": "patch", "old": stale["content"], "new": LESSON["content"]}
        del mended["content"]
        for write in (stale, mended):
            model.script = by_role(hard_work(), [call("skill_manage", **write)])
            nightdesk(workspace, "run", "--yes", "Does it compile?", env=model.env())
    skill = (workspace / ".nightdesk/skills/check-syntax/SKILL.md").read_text()
    assert CHECK in skill and "does not work" not in skill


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
