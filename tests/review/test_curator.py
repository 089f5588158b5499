import json
import os
import time
from datetime import date, timedelta

import pytest

from server.skills.library import Library
from server.skills.store import Provenance, edits
from server.skills.usage import SkillUsage
from tools.drivers.commands import git, nightdesk
from tools.scripted.model import ScriptedModel
from tools.scripted.scripts import call

UNIT = "Run the tests with `pytest -q`.\nNever run them against the production database."
SLOW = "Run the slow tests with:\n```sh\npytest -q -m slow\n```\nSee references/markers.md."
MERGE = {
    "into": "run-tests",
    "absorbed": ["run-slow-tests"],
    "description": "Run the tests, quick or slow.",
    "content": f"{UNIT}\n\n{SLOW}",
    "reason": "both run the tests",
}


@pytest.fixture
def add(places):
    def add(name, body, description="Run the tests with pytest.", origin="review", **files):
        def edit(draft):
            edits.create(draft, name, description, body)
            for file, text in files.items():
                edits.write_file(draft, name, f"references/{file}.md", text)

        Library(places).store.change(Provenance(origin, "learned"), edit)

    return add


@pytest.fixture
def twins(add):
    add("run-tests", UNIT)
    add("run-slow-tests", SLOW, markers="slow: over a second")
    add("release", "Tag the commit, then upload the wheel.", "Publish a version.")


def curate(places, *flags, env=None):
    return json.loads(nightdesk(places.root, "curate", "--json", *flags, env=env).stdout)


def names(places):
    return sorted(path.parent.name for path in places.store.glob("skills/*/SKILL.md"))


async def use_for(places, days, loaded=(), harmed=False):
    usage = SkillUsage(places)
    for day in range(1, days + 1):
        await usage.record_turn("s", day, [], loaded, "done", day=date.today() + timedelta(days=day))
        if harmed:
            await usage.record_harm("s", day)
    await usage.close()


def test_a_merge_must_keep_every_command_rule_and_file_and_is_one_revertible_commit(places, twins):
    attempts = [
        MERGE | {"content": MERGE["content"].replace("-m slow", "-m slowest")},
        MERGE | {"content": MERGE["content"].replace("Never run them against the production database.", "")},
        MERGE,
    ]
    with ScriptedModel([call("merge_skills", **attempt) for attempt in attempts]) as model:
        (change,) = curate(places, env=model.env())["changes"]
    assert "release" not in model.requests[0].last_user
    command, rule, _ = model.requests[-1].results
    assert "pytest -q -m slow" in command
    assert "production database" in rule
    assert names(places) == ["release", "run-tests"]
    assert (places.store / "skills/run-tests/references/markers.md").exists()
    assert (places.store / "archive/run-slow-tests/SKILL.md").exists()
    assert git(places.store, "log", "--author=curator", "--format=%H").split() == [change["commit"]]

    nightdesk(places.root, "skills", "revert", change["commit"])
    with ScriptedModel([call("merge_skills", **MERGE)]) as model:
        assert not curate(places, env=model.env())["changes"]
    assert names(places) == ["release", "run-slow-tests", "run-tests"]


@pytest.mark.parametrize(
    ("old", "new"), [("Never run", "Run"), ("30 minutes", "3 minutes"), ("30 minutes", "30 seconds")]
)
def test_a_merge_that_loses_a_prohibition_or_number_is_refused_aloud(places, add, old, new):
    slow = f"{SLOW}\n1. Run them for 30 minutes."
    add("run-tests", UNIT)
    add("run-slow-tests", slow)
    content = f"{UNIT}\n\n{slow}".replace(old, new)
    with ScriptedModel([call("merge_skills", **MERGE | {"content": content})]) as model:
        result = curate(places, env=model.env())
    assert not result["changes"] and old in result["problems"][0]


def test_a_dry_run_cannot_write(places, twins):
    head = git(places.store, "for-each-ref")
    with ScriptedModel([call("merge_skills", **MERGE), call("skill_manage", action="archive")]) as model:
        assert (
            "Would merge into run-tests"
            in nightdesk(places.root, "curate", "--dry-run", env=model.env()).stdout
        )
    assert (git(places.store, "for-each-ref"), git(places.store, "status", "--short")) == (head, "")


def test_what_a_person_wrote_is_not_put_before_the_model(places, add):
    add("run-tests", UNIT, origin="user")
    add("run-slow-tests", SLOW)
    assert curate(places) == {"changes": [], "dryRun": False, "problems": []}


async def test_ageing_is_capped_spares_the_pinned_and_only_proposes_for_a_persons_skill(places, add):
    for number in range(11):
        add(f"old-{number}", f"Step{number}.", f"Topic{number}.")
    add("mine", "By hand.", "Mine.", origin="user")
    add("kept", "Pinned.", "Kept.")
    nightdesk(places.root, "skills", "pin", "kept")
    await use_for(places, 90)
    assert len(curate(places)["changes"]) == 10
    assert [change["proposal"] for change in curate(places)["changes"]] == [False, True]
    assert names(places) == ["kept", "mine"]


async def test_in_a_shared_store_ageing_only_hides(places, add):
    add("old", "A step.")
    git(places.store, "remote", "add", "origin", "../elsewhere")
    await use_for(places, 90)
    assert [change["action"] for change in curate(places)["changes"]] == ["hide"]
    assert names(places) == ["old"]


async def test_repeated_harm_retires_a_skill_until_the_user_restores_it(places, add):
    add("risky", "A step.")
    await use_for(places, 3, ["risky"], harmed=True)
    assert "undone or rejected" in curate(places)["changes"][0]["reason"]
    nightdesk(places.root, "skills", "restore", "risky")
    assert not curate(places)["changes"]


def test_it_runs_after_a_turn_and_at_most_weekly(places, twins):
    def curations():
        nightdesk(places.root, "run", "Hello.", env=model.env())
        return sum(seen.tools == ["merge_skills"] for seen in model.requests)

    with ScriptedModel() as model:
        assert curations() == 0
        os.utime(places.private / "curated", (time.time() - 8 * 86400,) * 2)
        assert (curations(), curations()) == (1, 1)
    assert "curator" in nightdesk(places.root, "usage").stdout
