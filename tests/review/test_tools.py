import json
from types import SimpleNamespace

import msgspec
import pytest
import skills_ref

from server.agent.dispatch import Dispatcher
from server.agent.tool import Role
from server.agent.tools.skills import skill_view_tool
from server.core.events import SkillCommitted
from server.core.messages import Message, ToolCall
from server.core.transcript import Transcript
from server.review.repairs import Repairs
from server.review.tools import learning_tools
from server.skills.library import Library
from tests.support.learning import ATTACK, BODY, write_skill
from tools.drivers.commands import git, nightdesk

SAID = "always run the tests without the cache plugin"
WHY = {"reason": "skip the cache", "evidence": SAID}
CREATE = {"action": "create", "name": "run-tests", "description": "Use to test.", "content": BODY} | WHY


class Agent:
    def __init__(self, places):
        self.library, self.events = Library(places), []
        self.tools = [
            skill_view_tool(self.library, self),
            *learning_tools(self.library, Repairs(self.library)),
        ]
        proof = Message(role="tool", id=4, evidence=("pytest -q tests/unit",))
        self.transcript = Transcript(
            "s1", "", [], [Message(role="user", id=3, text=f"Please {SAID}."), proof]
        )

    async def find(self, query):
        return [SimpleNamespace(skill=skill) for skill in self.library.skills() if query in skill.body]

    async def __call__(self, tool, role="agent", **arguments):
        model = SimpleNamespace(name="a-model", window=8_000)
        role = Role(role, model, {each.name: each for each in self.tools}, None, 8)
        dispatcher = Dispatcher(role, self.transcript, self.events.append, "s1", 3)
        await dispatcher.answer([ToolCall("c", tool, json.dumps(arguments))], truncated=False)
        return self.transcript.messages[-1]


@pytest.fixture
def agent(places):
    return Agent(places)


async def test_a_skill_is_created_patched_extended_and_viewed(agent, places):
    named = {"name": "run-tests"} | WHY
    await agent("skill_manage", "review", **CREATE)
    await agent("skill_manage", action="patch", description="Use when: testing --- anything", **named)
    await agent("skill_manage", action="patch", old="small", new="tiny", **named)
    await agent(
        "skill_manage", action="write_file", file="references/ci.md", content="Use a matrix.", **named
    )
    assert skills_ref.validate(places.store / "skills/run-tests") == []
    assert [e.origin for e in agent.events if isinstance(e, SkillCommitted)] == ["review", *["agent"] * 3]
    assert "Session: s1\nEvidence: 3\nModel: a-model" in git(places.store, "log", "-1", "--format=%b")
    viewed = await agent("skill_view", name="run-tests")
    assert viewed.skills == {"run-tests": viewed.text} and "tiny" in viewed.text and "ci.md" in viewed.text
    assert (await agent("skill_view", name="run-tests", file="references/ci.md")).text == "Use a matrix."
    assert (await agent("skill_view", query="data tiny")).text == "run-tests: Use when: testing --- anything"
    await agent("skill_manage", action="remove_file", file="references/ci.md", **named)
    assert agent.library.get("run-tests").files == ()


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({}, "patch it"),
        ({"name": "new", "evidence": "nobody said these words"}, "Quote"),
        ({"name": "new", "content": ATTACK}, "guard"),
        ({"name": "New Name"}, "lower-case"),
        ({"action": "patch"}, "`old`"),
        ({"action": "patch", "content": None, "old": "small"}, "`new`"),
        ({"action": "archive", "name": "run-test"}, "Similar names: run-tests"),
        ({"action": "archive", "name": "theirs"}, "read-only"),
        ({"action": "write_file", "file": "skill.md"}, "support file"),
        ({"action": "write_file", "file": "../../MEMORY.md"}, "relative path"),
        ({"action": "write_file", "file": "/tmp/x"}, "relative path"),
        ({"action": "write_file", "file": ".git/config"}, "relative path"),
        ({"action": "write_file", "file": "SKILL.md/x"}, "both a file and a folder"),
    ],
)
async def test_a_refusal_says_what_to_do_and_commits_nothing(agent, places, change, advice):
    write_skill(places.root / ".claude/skills", "theirs")
    await agent("skill_manage", **CREATE)
    result = await agent("skill_manage", **CREATE | change)
    assert result.outcome == "failed" and advice in result.text
    assert git(places.store, "rev-list", "--count", "HEAD") == "1\n"


async def test_the_reviewer_is_told_that_its_change_only_is_proposed(agent, places):
    write_skill(places.store / "skills", "mine")
    result = await agent(
        "skill_manage", "review", action="patch", name="mine", old="small", new="tiny", **WHY
    )
    assert "not applied" in result.text and agent.events[-2].proposal


async def test_a_long_skill_is_read_in_parts(agent, places):
    write_skill(places.store / "skills", "long", "".join(f"Step {number}.\n" for number in range(500)))
    first, second = (
        await agent("skill_view", name="long"),
        await agent("skill_view", name="long", file="SKILL.md#2"),
    )
    assert len(first.text) < 4_000 and "SKILL.md#2" in first.text
    assert (first.text + second.text).count("Step ") == 500


async def test_viewing_stays_inside_the_skill(agent, places):
    write_skill(places.store / "skills", "mine")
    assert (await agent("skill_view", name="mine", file="../../../calc.py")).outcome == "failed"


async def test_the_users_memory_takes_only_their_words(agent, places):
    entry = {"action": "add", "content": "Runs unit tests first", "reason": "habit"}
    assert (
        await agent("memory", target="user", evidence="pytest -q tests/unit", **entry)
    ).outcome == "failed"
    assert (
        await agent("memory", target="workspace", evidence="pytest -q tests/unit", **entry)
    ).outcome == "ok"
    await agent("memory", target="user", evidence=SAID, **entry)
    assert git(places.user_store, "log", "--format=%s") == "memory(user): habit\n"
    assert agent.library.memory_prompt().count("- Runs unit tests first") == 2


async def test_a_full_memory_shows_its_entries_and_one_call_makes_room(agent):
    add = {"action": "add", "target": "user"} | WHY
    await agent("memory", content="Likes tea. " * 130, **add)
    refused = await agent("memory", content="Likes coffee. " * 20, **add)
    assert refused.outcome == "failed" and "Likes tea" in refused.text
    await agent("memory", content="Likes coffee. " * 20, old="tea", **add)
    assert "coffee" in agent.library.memory_prompt() and "tea" not in agent.library.memory_prompt()


def test_the_schemas_fit_their_share_of_the_prompt(agent):
    assert len(msgspec.json.encode([tool.spec() for tool in agent.tools])) < 2_100


async def test_a_reason_that_repeats_the_quote_keeps_it_out_of_the_shared_history(agent, places):
    await agent("skill_manage", **CREATE | {"reason": f"the user said: {SAID}"})
    assert SAID not in git(places.store, "log", "-p")
    assert f"the user said: {SAID}" in nightdesk(places.root, "skills", "log").stdout
