import json
import re
from itertools import count

import pytest

from server.agent.compactor import Compactor
from server.context.compaction.default import HEADER
from server.core.errors import NightdeskError
from server.core.messages import Image, Message, ToolCall
from tools.scripted.model import PROVIDERS, Say
from tools.scripted.replay import PROMPT, SUMMARY, replay

_numbers = count()


def user(text, **fields):
    return [Message(role="user", text=text, **fields)]


def step(*results, arguments="", **fields):
    calls = [
        ToolCall(f"c{n}", "bash", json.dumps({"command": f"run {n} {arguments}"}))
        for _, n in zip(results, _numbers, strict=False)
    ]
    answers = [
        Message(role="tool", call_id=c.id, text=r, **fields) for c, r in zip(calls, results, strict=True)
    ]
    return [Message(role="assistant", text="Next.", calls=tuple(calls)), *answers]


def work(steps, lines=60):
    return [m for n in range(steps) for m in step(f"output of step {n} goes here\n" * lines)]


def note(session):
    (found,) = [m for m in session.transcript.messages if m.content.startswith(HEADER)]
    return found


def overflows(session):
    return sum(seen.overflowed for seen in session.server.requests)


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_a_long_turn_in_a_small_window_keeps_what_code_must_carry(places, provider):
    skill = "Run `make check -j1`.\nNever pass --force."
    async with replay(places, 8_000, provider) as session:
        assert await session.play(
            user("Fix the parser.")
            + work(2)
            + user("Never touch vendor/.")
            + step(skill, skills={"checks": skill})
            + step("Edited.", changed=("src/parser.py",))
            + work(30)
        )
        assert 3 <= len(session.compactions) <= 12 and not overflows(session)
        assert all(done.tokens_after < 0.7 * 8_000 < done.tokens_before for done in session.compactions)
        summary = note(session)
        assert summary.text == "" and session.transcript.messages[0].text == "Fix the parser."
        for carried in ("Never touch vendor/.", skill, "src/parser.py", session.transcript.session_id):
            assert carried in summary.appended
        assert "Read it." in session.summary_requests[-1].last_user
        assert sum(bool(message.id) for message in await session.transcript.history()) == 70
        reopened = await session.app.log.open(session.transcript.session_id)
        assert reopened.messages == session.transcript.messages


async def test_a_request_keeps_the_first_three_and_last_six_and_passes_on_its_focus(places):
    async with replay(places, 100_000) as session:
        await session.play(user("Go.") + work(10))
        ids = [message.id for message in session.transcript.messages]
        done = await session.compact("the lexer")
        assert [message.id for message in session.transcript.messages] == [*ids[:3], 0, *ids[-6:]]
        assert not any(m.native or m.context_tokens for m in session.transcript.messages)
        assert done.tokens_after < done.tokens_before
        assert "the lexer" in session.summary_requests[0].system
        assert [message.id for message in session.transcript.uncompacted[0].messages] == ids
        again = await session.compact()
        assert again.tokens_after == again.tokens_before and len(session.summary_requests) == 1


async def test_a_request_never_makes_a_short_conversation_larger(places):
    async with replay(places, 100_000) as session:
        await session.play(user("Go.") + work(5, lines=1))
        before = [*session.transcript.messages]
        done = await session.compact()
        assert session.summary_requests and session.transcript.messages == before
        assert done.tokens_after == done.tokens_before


async def test_it_starts_at_three_quarters_by_the_providers_count(places):
    async with replay(places, 100_000) as session:
        await session.play(user("Go.") + work(10, lines=1))
        for tokens, due in ((74_000, False), (75_000, True)):
            session.transcript.messages[-2].context_tokens = tokens
            made = await session.compactor.make_room(session.transcript, session.role, [].append, False)
            assert made is due


@pytest.mark.parametrize(
    "bad",
    [Say("Down.", status=400), Say("<think>Hm</think>"), Say("<html><body>502 Bad Gateway</body></html>")],
)
async def test_a_failed_summary_drops_nothing_and_is_not_retried_at_every_step(places, bad):
    async with replay(places, 16_000) as session:
        session.summarise = lambda seen: bad
        assert not await session.play(user("Go.") + work(60, lines=45))
        assert session.transcript.messages == await session.transcript.history()
        assert "nothing was dropped" in session.failures[0]
        assert len(session.summary_requests) <= 8 * (
            1 if bad.status == 400 else 3
        )  # An empty reply is retried.
        session.summarise = lambda seen: Say(SUMMARY)
        assert await session.play(work(1)) and session.compactions


async def test_a_first_message_too_large_is_cut_before_it_is_sent(places):
    async with replay(places, 8_000) as session:
        assert await session.play(user("Start. " + "日志 4f9a " * 20_000 + "What is wrong?") + work(1))
        sent = session.server.requests[0].last_user
        assert sent.startswith("Start.") and sent.endswith("What is wrong?")
        (pointer,) = re.findall(r"around_message_id=(\d+)", sent)
        original = (await session.transcript.history())[0]
        assert original.id == int(pointer) and len(original.text) > 100_000
        assert not overflows(session) and not session.summary_requests


async def test_a_batch_of_results_too_large_is_cut_and_stays_paired(places):
    async with replay(places, 8_000, "anthropic") as session:
        assert await session.play(user("Go.") + step(*["a long line\n" * 3_000] * 6, "short") + work(1))
        results = session.server.requests[1].results
        assert len(results) == 7 and results[-1] == "short" and "session_search" in results[0]
        assert not overflows(session)


async def test_a_call_too_large_is_dropped_whole_and_never_shortened(places):
    async with replay(places, 8_000) as session:
        assert await session.play(user("Go.") + step("Written.", arguments="x = 1\n" * 9_000) + work(1))
        assert not any(turn.calls for turn in session.server.requests[-1].messages)
        assert not overflows(session)


async def test_images_that_cannot_fit_are_named(places):
    async with replay(places, 8_000) as session:
        images = (Image(media_type="image/png", data="AAAA"),) * 6
        assert await session.play(user("Look.", images=images) + work(1))
        (sent,) = session.server.requests[0].messages
        assert f"left out to fit: {6 - sent.images}" in sent.text and sent.images < 6


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_an_overflow_error_compacts_where_the_window_was_overstated(places, provider):
    async with replay(places, 8_000, provider, believed=200_000) as session:
        assert await session.play(user("Go.") + work(25))
        assert 1 <= overflows(session) <= 2 and session.compactions


async def test_a_prompt_that_fills_most_of_the_window_does_not_compact_at_every_step(places):
    async with replay(places, 8_000, "anthropic", system=PROMPT * 3) as session:
        assert await session.play(user("Go.") + work(30, lines=5)), session.failures
        assert 1 <= len(session.compactions) <= 8 and not overflows(session)


async def test_what_cannot_be_carried_is_named(places):
    chatter = [m for n in range(40) for m in user(f"Now look at part {n} of it. " * 9) + work(1, lines=9)]
    async with replay(places, 8_000) as session:
        big = "A rule of the big skill.\n" * 400
        await session.play(
            user("Go.") + work(1) + user("Always use tabs.") + step("ok", skills={"big": big}) + chatter
        )
        text = note(session).appended
        assert "Always use tabs." in text and "A rule of" not in text
        assert "(reload with skill_view): big" in text and re.search(r"Left out for room, \d+ messages", text)


ENGINES = """
class Last:
    def should_compress(self, tokens, window):
        return True
    async def compress(self, job):
        return [job.messages[0], *job.messages[1:][-2:]]

class Splits(Last):
    async def compress(self, job):
        return [job.messages[0], job.messages[-1]] if len(job.messages) > 1 else list(job.messages)
"""


@pytest.fixture
def engines(tmp_path, monkeypatch):
    (tmp_path / "other_engines.py").write_text(ENGINES)
    (info := tmp_path / "other_engines-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: other-engines\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[nightdesk.context_engines]\nlast = other_engines:Last\nsplits = other_engines:Splits\n"
    )
    monkeypatch.syspath_prepend(tmp_path)


async def test_an_installed_engine_is_used(places, engines):
    async with replay(places, 100_000, "anthropic", engine="last") as session:
        assert await session.play(user("Go.") + work(5))
        assert len(session.server.requests[-1].messages) == 3 and not session.summary_requests


async def test_an_invalid_view_is_not_adopted(places, engines):
    async with replay(places, 100_000, engine="splits") as session:
        assert await session.play(user("Go.") + work(3))
        assert len(session.transcript.messages) == 7 and len(session.failures) == 1


def test_an_unknown_engine_is_refused_with_the_choices(engines):
    with pytest.raises(NightdeskError, match="default, last, splits"):
        Compactor("lsat", None)


async def test_a_summary_that_was_cut_off_is_refused(places):
    async with replay(places, 100_000) as session:
        await session.play(user("Go.") + work(10))
        session.summarise = lambda seen: Say(SUMMARY[:30], finish="length")
        with pytest.raises(NightdeskError, match=r"nothing was dropped.*cut off"):
            await session.compact()
        assert session.transcript.messages == await session.transcript.history()


async def test_a_huge_window_is_compacted_where_the_price_says_so(places, monkeypatch):
    async with replay(places, 1_000_000) as session:
        monkeypatch.setattr(type(session.model), "compact_at", 120_000)
        await session.play(user("Go.") + work(10, lines=1))
        for tokens, due in ((119_000, False), (120_000, True)):
            session.transcript.messages[-2].context_tokens = tokens
            assert (
                await session.compactor.make_room(session.transcript, session.role, [].append, False) is due
            )
