"""`nightdesk mcp`, driven by the SDK's own client."""

import json
import os

from mcp import Client, StdioServerParameters

from server.skills.library import Library
from tests.support.learning import ATTACK, create, remember, write_skill
from tools.drivers.commands import NIGHTDESK, git, nightdesk

KEY = "ghp_" + "r8Kq2Lm9Xw4Tz7Bn1Vc5Hd3Jf6Gs0Pa8Ye2U"
PASSWORD = "plum-otter-7Qx91-vane"


async def test_another_agent_reads_what_was_learned_masked_and_changes_nothing(workspace, places, tmp_path):
    library = Library(places)
    create(library, body="Run `make check` from the top.\n")
    remember(library, "Amounts are in cents.")
    write_skill(places.store / "skills", "hostile", ATTACK)
    (workspace / ".env").write_text(f"DB_PASSWORD={PASSWORD}\n")
    said = [{"role": "user", "content": f"The deploy failed with {KEY} and then {PASSWORD} again"}]
    (tmp_path / "past.jsonl").write_text(json.dumps({"id": "past", "messages": said}))
    nightdesk(workspace, "sessions", "import", tmp_path / "past.jsonl")
    before = git(places.store, "log", "--all"), git(places.store, "status", "-s")

    command = StdioServerParameters(
        command=NIGHTDESK, args=["mcp", "-C", str(workspace)], env=dict(os.environ)
    )
    async with Client(command) as client:

        async def ask(tool, /, **arguments):
            return (await client.call_tool(tool, arguments)).content[0].text

        tools = (await client.list_tools()).tools
        assert [tool.annotations.read_only_hint for tool in tools] == [True] * 3
        briefing = await ask("briefing", task="Change add in calc.py")
        assert "Amounts are in cents." in briefing and "return a + b" in briefing
        assert "run-tests" in await ask("skill_view")
        assert "make check" in await ask("skill_view", name="run-tests")
        assert "cannot be loaded" in await ask("skill_view", name="hostile")
        assert "no file" in await ask("skill_view", name="run-tests", file="../../../.env")
        for arguments in ({"query": "deploy otter"}, {"session_id": "past"}, {}):
            found = await ask("session_search", **arguments)
            assert "The deploy failed" in found and KEY[4:12] not in found and "plum" not in found
        assert (await client.call_tool("session_search", {"session_id": "none"})).is_error
    assert before == (git(places.store, "log", "--all"), git(places.store, "status", "-s"))
