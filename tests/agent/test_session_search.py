import json
from types import SimpleNamespace

import msgspec
import pytest

from server.agent.tools.session_search import SessionSearchArguments, session_search_tool
from server.context.search import SessionSearch
from server.core.errors import NightdeskError
from tests.support.sessions import KEY, exchange, record, reply, user

PASSWORD = "plum-tree-harbour-42"


@pytest.fixture
async def ask(log, places):
    search = SessionSearch(places)

    async def ask(transcript, limit=20_000, **arguments):
        call = SimpleNamespace(transcript=transcript, output_limit=limit)
        return await session_search_tool(log, search, lambda text: text.replace(PASSWORD, "[masked]")).run(
            SessionSearchArguments(**arguments), call
        )

    yield ask
    await search.close()


def ids_in(answer):
    return [int(line.split()[0]) for line in answer.splitlines() if line[:1].isdigit()]


async def test_a_query_gives_the_match_its_neighbours_and_both_ends(log, ask):
    await record(log, "old", *("the petrels landed" if n == 20 else f"step {n}" for n in range(1, 41)))
    answer = await ask(await record(log, "now"), query="petrel")
    assert "Match in 20: the «petrels» landed" in answer
    assert ids_in(answer) == [1, 2, 3, *range(15, 26), 38, 39, 40]


async def test_scrolling_and_listing(log, ask):
    await record(log, "old", *(f"step {n}" for n in range(1, 41)))
    now = await record(log, "now", "Hello")
    assert ids_in(await ask(now, session_id="old", around_message_id=30)) == [*range(25, 36)]
    assert ids_in(await ask(now, session_id="old")) == [*range(1, 12)]
    listed = (await ask(now)).splitlines()[1:]
    assert [line.split(",")[0] for line in listed] == ["Session now (this session)", "Session old"]
    for missing in (41, 10**30):
        with pytest.raises(NightdeskError, match="from 1 to 40"):
            await ask(now, session_id="old", around_message_id=missing)


async def test_only_messages_still_whole_in_context_are_left_out(log, ask):
    now = await record(log, "now", "petrel", "start of it, gannet", "tern")
    assert "Nothing matches" in await ask(now, query="petrel")
    await now.compact([user("", appended="summary"), reply("start of…", id=2), now.messages[2]])
    assert "«petrel»" in await ask(now, query="petrel")
    assert "«gannet»" in await ask(now, query="gannet")
    assert "Nothing matches" in await ask(now, query="tern")


async def test_the_message_asked_for_comes_with_what_was_attached(log, ask):
    now = await record(log, "now", user("Fix it", appended="attached file"))
    assert "1 user: Fix it\n\nattached file" in await ask(now, around_message_id=1)


async def test_a_query_can_keep_to_one_session(log, ask):
    await record(log, "a", "petrel one")
    await record(log, "b", "petrel two")
    answer = await ask(await record(log, "now"), query="petrel", session_id="a")
    assert "petrel one" in answer
    assert "petrel two" not in answer


async def test_earlier_searches_are_not_found_again(log, ask):
    await record(log, "source", "petrel")
    now = await record(log, "now")
    await record(log, "asked", *exchange("session_search", await ask(now, query="petrel"), query="petrel"))
    assert "Session asked" not in await ask(now, query="petrel")


@pytest.mark.parametrize("limit", [2_000, 8_000, 50_000])
async def test_output_keeps_to_its_budget_and_still_shows_the_match(log, ask, limit):
    long = f"{KEY} " + "filler " * 5_000
    for name in "abc":
        await record(log, name, *[long] * 9, f"{long} petrel nest {long}", *[long] * 9)
    now = await record(log, "now")
    for arguments in ({}, {"session_id": "a", "around_message_id": 10}):
        answer = await ask(now, limit, query="petrel", **arguments)
        assert len(answer) <= limit
        assert "petrel nest" in answer
        assert "characters left out" not in answer
        assert KEY[20:32] not in answer


def test_the_tool_is_small():
    spec = msgspec.to_builtins(session_search_tool(None, None, str).spec())
    assert len(json.dumps(spec, separators=(",", ":"))) <= 550


async def test_no_cut_shows_part_of_a_value_from_a_secrets_file(log, ask):
    for length in range(0, 60, 2):
        await record(log, f"s{length}", f"otter{length} {'so ' * length}{PASSWORD} {'on ' * 900}")
        now = await record(log, f"now{length}")
        for arguments in ({"query": f"otter{length}"}, {"session_id": f"s{length}"}, {}):
            assert "plum" not in await ask(now, **arguments)
