import asyncio
import sqlite3
from contextlib import closing
from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from server.context.log import SessionLog
from server.context.search import SessionSearch, documents, shards
from server.context.search.snippet import highlight
from server.core import database
from tests.support.sessions import KEY, chat_line, exchange, record, user

SESSIONS = {
    "deploy": "The kestrel deploy failed because a Postgres migration held a lock.",
    "camel": "Renamed getUserName in the account service.",
    "snake": "Call parse_http_header before rendering.",
    "cpp": "The crash is in foo.bar() when built as C++ code.",
    "path": "See src/a/main.py, it doesn't load --dry-run.",
    "chinese": "这次Redis死锁发生在凌晨。",
    "japanese": "キャッシュの設定を変更しました",
    "accent": "Le café est fermé.",
    "noise": "A user held the name of the C code. Lock the migration door.",
}


@pytest.fixture
async def search(places):
    search = SessionSearch(places)
    yield search
    await search.close()


async def load(log, tmp_path, sessions):
    (file := tmp_path / "in.jsonl").write_text("".join(chat_line(name, *texts) for name, texts in sessions))
    await log.import_file(file)


async def found(search, query, limit=5):
    return [hit.session_id for hit in await search.find(query, limit)]


def files_with(places, text):
    return [path.name for path in places.private.rglob("*") if path.is_file() and text in path.read_bytes()]


async def test_whatever_people_type_finds_its_session_first(log, search, tmp_path):
    await load(log, tmp_path, [(name, [text]) for name, text in SESSIONS.items()])
    wanted = {
        "deploy": [
            "Why did the deploys fail?",
            '"unclosed kestrel',
            "kestr",
            "kes*",
            "postgres migrati",
            "kestrle ",
        ],
        "camel": ["get_user_name", "UserName", "getusername"],
        "snake": ["parseHTTPHeader"],
        "cpp": ["C++", "foo.bar()", "crash AND", "NEAR(crash", "crash:*^-"],
        "path": ["src/a/main.py", "doesn't", "--dry-run"],
        "chinese": ["死锁", "redis", "Redis死锁", "晨", "为什么凌晨死锁"],
        "japanese": ["設定", "キャッシュ"],
        "accent": ["cafe ferme"],
    }
    for name, queries in wanted.items():
        for query in queries:
            assert (await found(search, query))[:1] == [name], query
    for query in ("", "  ", '""', "*", "?!", "xylophone", "kestrel17"):
        assert await found(search, query) == [], query


async def test_a_quoted_phrase_must_match_unless_it_matches_nowhere(log, search, tmp_path):
    await load(log, tmp_path, [(name, [text]) for name, text in SESSIONS.items()])
    assert await found(search, '"held a lock"') == ["deploy"]
    assert await found(search, "“lock the migration”") == ["noise"]
    assert set(await found(search, '"lock held"')) == {"deploy", "noise"}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.one_of(st.characters(), st.sampled_from('"*()-:^\0\udc80 锁ab'))))
async def test_no_text_is_a_syntax_error(log, search, text):
    transcript = await log.create("", [])
    await transcript.append(user(f"anchor {text}"))
    await search.find(text, 3)
    assert await found(search, f"anchor {text}")


async def test_tool_work_is_found_below_what_was_said(log, search):
    await record(
        log, "said", "Yesterday we talked for a good while about the flaky gannet test, and left it."
    )
    await record(log, "call", "Go", *exchange("shell", "ok", command="cd x\ngannet --fast"))
    await record(log, "result", "Go", *exchange("shell", "gannet: error", command="make") * 9)
    first, *rest = await found(search, "gannet")
    assert (first, set(rest)) == ("said", {"call", "result"})


async def test_summaries_appended_context_and_subagents_are_not_indexed(log, search):
    transcript = await record(log, "s", user("petrel", appended="gannet"))
    await record(log, "child", "gannet", parent="s")
    await transcript.compact([user("gannet")])
    assert await found(search, "gannet") == []
    assert await found(search, "petrel") == ["s"]


async def test_a_hit_names_the_best_message_and_marks_the_match_deep_in_it(log, search):
    long = "filler words " * 3000 + "the Migrations hung on a lock, 数据库死锁了" + " more" * 3000
    transcript = await record(log, "s", "A lock", long)
    (hit,) = await search.find("migration lock 死锁", 5)
    assert hit.message_id == transcript.messages[1].id
    assert "the [Migrations] hung on a [lock], 数据库[死锁]了" in highlight(
        hit.snippet, hit.matched, "[", "]"
    )
    assert len(hit.snippet) < 200


async def test_old_sessions_win_over_thousands_of_newer_partial_matches(log, search, tmp_path):
    old = [("rare", ["a petrel in the cache"]), ("rare-only", ["a petrel"]), ("common", ["cache error"])]
    newer = [(f"n{n}", ["cache miss"] * 30 if n % 2 else ["some error"] * 30) for n in range(100)]
    await load(log, tmp_path, old + newer)
    assert (await found(search, "petrel cache"))[:2] == ["rare", "rare-only"]
    assert (await found(search, "error cache"))[0] == "common"


async def test_one_long_session_does_not_crowd_out_the_others(log, search, tmp_path):
    await load(log, tmp_path, [("a", ["cache"]), ("b", ["cache"]), ("long", ["cache"] * 2500)])
    assert await found(search, "cache") == ["long", "b", "a"]


async def test_secrets_are_in_neither_index_nor_hits(log, search, places):
    await record(log, "s", f"deploy with {KEY}", *exchange("shell", KEY, command=f"deploy\n{KEY}"))
    assert KEY[20:32] not in repr(await search.find("deploy", 5))
    assert await found(search, KEY[13:]) == []
    assert not [name for name in files_with(places, KEY[13:21].lower().encode()) if "search" in name]


@pytest.mark.parametrize("terms_changed", [False, True])
async def test_deleting_leaves_no_text_in_any_file(log, search, places, monkeypatch, terms_changed):
    await record(log, "before", "shared one")
    transcript = await record(log, "gone", "shared qxzzyv", *exchange("shell", "qxzzyv " * 3000))
    await transcript.compact([user("qxzzyv")])
    await record(log, "child", "qxzzyv", parent="gone")
    await record(log, "after", "shared two")
    await log.locate("gone", None, "")
    await log.locate("child", None, "")
    assert await found(search, "qxzzyv") == ["gone"]
    if terms_changed:
        monkeypatch.setattr(documents, "terms", lambda text: text.split()[:1])

    await log.delete("gone")
    assert files_with(places, b"xzzyv") == []
    assert await found(search, "shared") == ["after", "before"]


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr(database, "_REWRITTEN_BYTES", 0)
    monkeypatch.setattr(shards, "_TERMS_PER_SHARD", 10_000)


def pragma(places, name, pragma):
    with closing(sqlite3.connect(places.private / name)) as db:
        return db.execute(f"PRAGMA {pragma}").fetchone()[0]


async def test_large_files_lose_every_copy_of_deleted_text_and_nothing_else(log, search, places, as_if_large):
    # Sessions that overlap share pages, so deleting one moves the rows of others, and leaves copies of them.
    random, kept = Random(2), {}
    for at in range(2_000):
        number = at // 100 + random.randrange(3)
        if number not in kept:
            kept[number] = await log.create("", [], session_id=f"s{number}")
            await found(search, "shared")
        words = (f"zq{number}x{random.randrange(99)}" for _ in range(random.randint(3, 100)))
        await kept[number].append(user(f"shared zq{number}x {' '.join(words)}"))
    for number in random.sample(list(kept), len(kept) - 2):
        assert (await found(search, f"zq{number}x "))[0] == f"s{number}"
        await log.delete(kept.pop(number).session_id)
        assert files_with(places, f"zq{number}x".encode()) == []
        assert set(await found(search, "shared", 99)) == {f"s{number}" for number in kept}

    for transcript in kept.values():
        assert (await log.open(transcript.session_id)).messages == transcript.messages
    for name in ("sessions.db", "search.db"):
        assert pragma(places, name, "integrity_check") == "ok"
        assert pragma(places, name, "freelist_count"), "it was rewritten"


async def test_a_log_that_was_written_without_zeroing_is_rewritten(log, places, as_if_large):
    await record(log, "gone", "one")
    with closing(sqlite3.connect(places.private / "sessions.db")) as db:
        db.executescript("PRAGMA application_id = 0; PRAGMA secure_delete = OFF")
        for state in (f'{{"notes": "{"qxzzyv" * 9_000}"}}', "{}"):
            db.execute("UPDATE sessions SET state = ?", (state,))
            db.commit()
    await log.delete("gone")
    assert files_with(places, b"qxzzyv") == []
    assert pragma(places, "sessions.db", "application_id")


async def test_shards_change_no_result(log, search, places, monkeypatch):
    monkeypatch.setattr(shards, "_TERMS_PER_SHARD", 500)
    random, queries = Random(0), ["cache", "cache error", "w7 cache", '"w1 w2"', "w3 w4 error", "petrel"]
    for number in range(30):
        texts = (f"cache w{random.randrange(9)} w{random.randrange(9)} error" for _ in range(80))
        await record(log, f"s{number}", *texts)
        await found(search, "cache")
    await log.append("s2", user("A petrel, in a session that was resumed."))
    sharded = [await search.find(query, 10) for query in queries]
    with closing(sqlite3.connect(places.private / "search.db")) as db, db:
        assert db.execute("SELECT count(*) FROM shards").fetchone()[0] > 10
        db.execute("UPDATE progress SET source = ''")  # It is built again, in one batch and so one shard.
    assert all(sharded) and sharded == [await search.find(query, 10) for query in queries]


async def test_a_lost_index_or_a_replaced_log_is_indexed_anew(places):
    async def visit(text, remove):
        log, search = SessionLog(places), SessionSearch(places)
        await record(log, text, text)
        names = await found(search, "petrel gannet tern")
        await asyncio.gather(log.close(), search.close())
        (places.private / remove).unlink()
        return set(names)

    await visit("petrel", remove="search.db")
    assert await visit("gannet", remove="sessions.db") == {"petrel", "gannet"}
    assert await visit("tern", remove="search.db") == {"tern"}


async def test_two_searchers_index_each_message_once(log, search, places):
    await record(log, "s", *["petrel"] * 50)
    other = SessionSearch(places)
    assert await asyncio.gather(found(search, "petrel"), found(other, "petrel")) == [["s"], ["s"]]
    await other.close()
    db = sqlite3.connect(places.private / "search.db")
    assert db.execute("SELECT * FROM terms").fetchall() == [("petrel", 50)]
    db.close()


async def test_an_append_goes_through_while_the_index_is_locked(log, search, places):
    transcript = await record(log, "s", "one")
    await found(search, "one")
    db = sqlite3.connect(places.private / "search.db")
    db.execute("BEGIN IMMEDIATE")
    await transcript.append(user("petrel"))
    searching = asyncio.create_task(found(search, "petrel"))
    await transcript.append(user("three"))
    db.close()
    assert await searching == ["s"]


async def test_searching_before_any_session_creates_nothing(search, home):
    assert await found(search, "anything") == []
    assert not home.exists()
