"""Private files that are damaged, or that a newer version wrote."""

import json
import random
import sqlite3
from contextlib import closing

import pytest

from tests.drills.checks import assert_is_a_sentence, contents, private, refusal
from tests.drills.scale import SEED, times
from tests.drills.work import lesson, obey, orders
from tools.drivers.commands import nightdesk
from tools.drivers.lsp_client import editor_on
from tools.scripted.model import ScriptedModel

DATABASES = [
    "checkpoints.db",
    "edits.db",
    "requests.db",
    "search.db",
    "sessions.db",
    "skill-usage.db",
    "spending.db",
]
PAGE = 4096


def overwritten(data, start, size, chance):
    return data[:start] + chance.randbytes(size) + data[start + size :]


DAMAGE = {
    "header": lambda data, chance: overwritten(data, 0, 100, chance),
    "cut short": lambda data, chance: data[: chance.randrange(1, len(data) // 2)],
    "all pages but the first": lambda data, chance: overwritten(data, PAGE, len(data) - PAGE, chance),
    "one page": lambda data, chance: overwritten(data, chance.randrange(PAGE, len(data), PAGE), PAGE, chance),
}


@pytest.fixture
def model():
    with ScriptedModel(obey) as scripted:
        yield scripted


async def use_everything(editor, word):
    """Gives the refusals."""
    calls = [("write_file", {"path": f"{word}.txt", "content": word}), ("skill_view", {"name": "tables"})]
    commands = [
        ("sessions.list", {}),
        ("ask", {"prompt": orders(*calls)}),
        ("sessions.search", {"query": word}),
        ("skills.find", {"query": "rebuild the tables"}),
        ("skills.log", {}),
        ("skills.check", {}),
        ("usage", {}),
        ("undo", {}),
    ]
    refusals = [await refusal(editor, name, **arguments) for name, arguments in commands]
    for event in editor.of("toolEnd"):
        if event["outcome"] != "ok":
            assert_is_a_sentence(event["result"])
            refusals.append(event["result"])
    editor.events.clear()
    return [message for message in refusals if message]


@pytest.fixture
async def used(workspace, home, model):
    """The private folder of a workspace that has been worked in."""
    async with editor_on(workspace, model.env(), rich=True) as editor:
        await editor.ask(orders(("skill_manage", lesson("tables"))))
        assert not await use_everything(editor, "before")
    assert sorted(path.name for path in private(home).glob("*.db*")) == DATABASES
    return private(home)


@pytest.mark.parametrize(
    "names", times([DATABASES], [DATABASES, *([name] for name in DATABASES)]), ids="+".join
)
@pytest.mark.parametrize("how", times(["header", "all pages but the first"], DAMAGE))
async def test_a_damaged_database_is_kept_aside_and_work_goes_on(workspace, model, used, how, names):
    chance = random.Random(SEED)
    damaged = {name: DAMAGE[how]((used / name).read_bytes(), chance) for name in names}
    for name, data in damaged.items():
        (used / name).write_bytes(data)
    async with editor_on(workspace, model.env(), rich=True) as editor:
        await use_everything(editor, "first")
        await use_everything(editor, "second")
        assert not await use_everything(editor, "afterwards")
        assert await editor.command("sessions.search", query="afterwards")
    for name, data in damaged.items():
        kept = [path.read_bytes() for path in used.glob(f"{name}.damaged-*[0-9]")]
        # One bad page may lie where nothing looks, or be met after sound pages were written.
        assert len(kept) <= 1 if how == "one page" else kept == [data], name


async def test_what_is_said_after_the_log_was_set_aside_goes_into_the_new_one(workspace, model, used):
    """The table of compactions is damaged, which only resuming a session looks at."""
    with closing(sqlite3.connect(used / "sessions.db")) as log:
        (page,) = log.execute(
            "SELECT rootpage FROM sqlite_schema WHERE name = 'compactions_by_session'"
        ).fetchone()
        (old,) = log.execute("SELECT id FROM sessions").fetchone()
    data = (used / "sessions.db").read_bytes()
    (used / "sessions.db").write_bytes(overwritten(data, (page - 1) * PAGE, PAGE, random.Random(SEED)))
    async with editor_on(workspace, model.env()) as one, editor_on(workspace, model.env()) as two:
        await two.ask("Before the damage shows.")
        before = {each["sessionId"] for each in await one.command("sessions.list")}
        assert not await refusal(one, "ask", prompt="Go on.", sessionId=old)
        assert len(list(used.glob("sessions.db.damaged-*[0-9]"))) == 1
        sessions = {(await editor.ask("Afterwards."))["sessionId"] for editor in (one, two)}
        for editor in (one, two):
            assert {each["sessionId"] for each in await editor.command("sessions.list")} == before | sessions
            assert {
                hit["sessionId"] for hit in await editor.command("sessions.search", query="afterwards")
            } == sessions
        await two.ask(orders(("skill_manage", lesson("afresh"))))
        assert two.of("toolEnd")[-1]["outcome"] == "ok"


async def test_one_garbled_message_does_not_take_the_other_sessions_with_it(workspace, model, used):
    data = (used / "sessions.db").read_bytes()
    assert b'"text":"Done."' in data
    (used / "sessions.db").write_bytes(data.replace(b'"text":"Done."', b'"text\xff\x00"Done."'))
    (used / "search.db").unlink()
    async with editor_on(workspace, model.env(), rich=True) as editor:
        assert not await use_everything(editor, "afterwards")
        sessions = await editor.command("sessions.list")
        assert len(sessions) == 3
        assert not await refusal(editor, "ask", prompt="Go on.", sessionId=sessions[-1]["sessionId"])


@pytest.mark.parametrize("garbage", times([b"\x93\xff{"], [b"\x93\xff{", b"", b"[]", b"{}"]))
async def test_damaged_caches_and_notes_cost_nothing(workspace, model, used, garbage):
    others = [path for path in used.rglob("*") if path.is_file() and path.suffix != ".db"]
    for path in others:
        if "mirror.git" not in path.parts:
            path.write_bytes(garbage)
    async with editor_on(workspace, model.env(), rich=True) as editor:
        assert not await use_everything(editor, "afterwards")
        assert len(await editor.command("sessions.list")) == 3


async def test_databases_and_a_store_from_a_newer_version_are_refused_untouched(workspace, model, used):
    for name in DATABASES:
        with closing(sqlite3.connect(used / name)) as database:
            database.execute("PRAGMA user_version = 999")
    (workspace / ".nightdesk/VERSION").write_text("999\n")
    before = contents(workspace), [(used / name).read_bytes() for name in DATABASES]
    async with editor_on(workspace, model.env(), rich=True) as editor:
        refusals = [
            *await use_everything(editor, "afterwards"),
            await refusal(editor, "skills.pin", name="tables"),
        ]
    assert len(refusals) >= 7 and [message for message in refusals if "newer Nightdesk" not in message] == []
    assert (contents(workspace), [(used / name).read_bytes() for name in DATABASES]) == before


def test_a_newer_record_of_the_workspace_is_refused_untouched(workspace, home, model):
    unindexed = model.env() | {"NIGHTDESK_BRIEFING": "0"}  # The index's build would outlive the run.
    nightdesk(workspace, "run", "Hello.", env=unindexed)
    (private(home) / "workspace.json").write_text(json.dumps({"version": 2, "place": "elsewhere"}))
    before = contents(home)
    assert "newer Nightdesk" in nightdesk(workspace, "run", "Hello.", env=model.env(), status=1).stderr
    assert contents(home) == before
