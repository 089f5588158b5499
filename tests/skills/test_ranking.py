import json
import os
import shutil
from datetime import date, datetime, timedelta

import pytest
from msgspec.structs import replace

from server.skills import lifecycle
from server.skills.library import Library
from server.skills.ranking import Ranking, render_offer
from server.skills.usage import SkillUsage
from tools.drivers.commands import nightdesk

TESTS = "How to run the test suite with pytest in this repository"


@pytest.fixture
async def usage(places):
    usage = SkillUsage(places)
    yield usage
    await usage.close()


@pytest.fixture
def ranking(places, usage):
    return Ranking(Library(places), usage)


@pytest.fixture
def write(places):
    def write(name, description, body="Steps."):
        path = places.store / "skills" / name / "SKILL.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"---\nname: {name}\ndescription: {description}\n---\n{body}\n", encoding="utf-8")
        return path

    return write


def names(matches):
    return [match.skill.name for match in matches]


@pytest.mark.parametrize(
    "prompt", ["run the tests", "Why does pytest hang?", "Add a test for the parser and run it"]
)
async def test_a_lone_skill_is_offered_with_its_reason(ranking, write, prompt):
    write("run-tests", TESTS)
    (match,) = await ranking.offer(prompt)
    assert "test" in match.why
    assert TESTS in render_offer([match])


@pytest.mark.parametrize(
    "prompt",
    ["thanks!", "", '" OR * (', "What is the capital of Peru?", "Rename the helper in this repository"],
)
async def test_nothing_is_offered_for_small_talk_or_another_subject(ranking, write, prompt):
    write("run-tests", TESTS)
    assert await ranking.offer(prompt) == []


async def test_the_open_file_and_its_errors_count(ranking, write):
    write("migrations", "Writing database migrations")
    write("stubs", "Regenerating stubs", "On `Cannot find module protoc_gen`, run make proto.")
    assert names(await ranking.offer("fix this", file="db/migrations/0042.py")) == ["migrations"]
    assert names(await ranking.offer("fix this", errors=["Cannot find module protoc_gen"])) == ["stubs"]
    assert await ranking.offer("thanks", file="db/migrations/0042.py") == []


async def test_chinese_and_identifiers_match(ranking, write):
    write("deploy", "部署服务到生产环境")
    write("retries", "Changing parseRetryHeader safely")
    assert names(await ranking.offer("请帮我部署到生产环境")) == ["deploy"]
    assert names(await ranking.offer("修改parse_retry_header")) == ["retries"]


async def test_changes_count_at_once_and_in_the_next_process(ranking, write, places, usage):
    places.create_private()
    write("one", "About zebras")
    gone = write("two", "About quaggas")
    assert names(await ranking.find("zebra")) == ["one"]
    write("one", "About giraffes now")
    shutil.rmtree(gone.parent)
    for current in (ranking, Ranking(Library(places), usage)):
        assert await current.find("zebra quagga") == []
        assert names(await current.find("giraffe")) == ["one"]
    (image,) = places.private.glob("skill-terms*")
    image.write_bytes(image.read_bytes()[:5000])
    assert names(await Ranking(Library(places), usage).find("giraffe")) == ["one"]


async def test_descriptions_stay_whole_within_the_budget(ranking, write, usage):
    description = "Deploying widgets " + "数据" * 150 + " end"
    for number in range(500):
        write(f"widgets-{number}", description)
    await usage.record_turn("s", 1, [], ["widgets-321"], "done")
    index, offer = await ranking.index(), render_offer(await ranking.offer("deploy the widgets"))
    assert len((index + offer).encode()) <= 4000
    assert index.splitlines()[1] == f"- widgets-321: {description}"
    assert "more skills" in index
    assert offer.count("Deploying") == offer.count(description) > 0


async def test_probation_ends_with_successes_in_different_sessions(write, places, usage):
    write("new", "A lesson")
    skill = replace(Library(places).require("new"), owner="agent")

    async def state_after(session, turn, stop="done"):
        await usage.record_turn(session, turn, ["new"], ["new"], stop)
        return lifecycle.standing(skill, await usage.history()).state

    assert (
        await state_after("a", 1)
        == await state_after("a", 2)
        == await state_after("b", 1, "error")
        == "probation"
    )
    assert await state_after("c", 1) == "active"
    await usage.record_harm("c", 1)
    assert await state_after("d", 1, "budget") == "demoted"
    assert (await usage.history()).counts["new"][:5] == (5, 5, 1, 1, 1)
    assert lifecycle.standing(skill, await usage.history(), "harms").is_withheld


async def test_harm_ranks_a_skill_lower(ranking, write, usage):
    write("a", "About zebras")
    write("b", "About zebras")
    await usage.record_turn("s", 1, [], ["a"], "done")
    await usage.record_harm("s", 1)
    assert names(await ranking.find("zebras")) == ["b", "a"]


async def test_skills_age_by_days_of_use_only(write, places, usage):
    long_ago = datetime.now() - timedelta(days=1000)
    os.utime(write("old", "A lesson"), (long_ago.timestamp(),) * 2)
    skill = Library(places).require("old")
    seen = {}
    for days in range(1, 91):
        await usage.record_turn("s", days, ["old"], [], "done", day=long_ago.date() + timedelta(days * 5))
        history = await usage.history()
        seen[days] = (
            lifecycle.standing(skill, history).state,
            len(lifecycle.due_for_archive([skill], history)),
        )
    assert [seen[days] for days in (29, 30, 89, 90)] == [
        ("active", 0),
        ("stale", 0),
        ("stale", 0),
        ("stale", 1),
    ]
    assert lifecycle.due_for_archive([replace(skill, pinned=True)], history) == []
    await usage.record_turn("s", 91, [], ["old"], "done", day=date.today())
    assert lifecycle.standing(skill, await usage.history()).state == "active"


async def test_a_hidden_skill_is_found_but_not_put_forward_until_revived(ranking, write, usage):
    write("zebras", "About zebras")
    await usage.hide("zebras")
    assert names(await ranking.find("zebras")) == ["zebras"]
    assert await ranking.offer("zebras") == []
    assert "zebras" not in await ranking.index()
    await usage.revive("zebras")
    assert names(await ranking.offer("zebras")) == ["zebras"]


def test_find_on_the_command_line_creates_nothing(write, workspace, home):
    write("run-tests", TESTS)
    found = json.loads(nightdesk(workspace, "skills", "find", "pytest", "--limit", "1", "--json").stdout)
    assert [(skill["name"], skill["description"]) for skill in found] == [("run-tests", TESTS)]
    assert not home.exists()
