import asyncio
import json
import os
import shutil
import sqlite3
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from server.app import semantic
from server.context.search.passages import PassageIndex
from server.core import embeddings
from server.core.settings import SemanticSettings
from tests.support.learning import ATTACK, write_skill
from tools.drivers.commands import nightdesk
from tools.drivers.lsp_client import until

# Read at import, before a test moves HOME, so that the model is downloaded once.
HF_HOME = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))
SESSIONS = {
    "sign-in": ("The login page rejects valid passwords", "users cannot sign in"),
    "billing": ("Customers were charged twice on their credit cards", "duplicate payment"),
    "pictures": ("Shrink the PNG and JPEG files so that they download sooner", "compress images"),
    "clock": ("Timestamps are an hour off since daylight saving began", "timezone bug"),
}


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("HF_HOME", HF_HOME)
    name = SemanticSettings().model
    return (embeddings.local_files(name) or embeddings.downloaded_files(name))[0].parent


@pytest.fixture
def file(tmp_path):
    lines = [{"id": name, "messages": [{"role": "user", "content": t}]} for name, (t, _) in SESSIONS.items()]
    (tmp_path / "old.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return tmp_path / "old.jsonl"


@pytest.fixture
async def indexed(desk, model, file):
    desk.configure(semantic={"enabled": True, "model": str(model)})
    await desk.app.log.import_file(file)
    await desk.app.semantic.index_all()
    return desk.app


async def found(app, query, **options):
    return [hit.session_id for hit in await app.search.find(query, 5, **options)]


def vectors(places):
    with closing(sqlite3.connect(places.private / "vectors.db")) as db:
        return [row[0] for row in db.execute("SELECT vector FROM passages ORDER BY id")]


async def test_paraphrases_are_found_only_with_the_setting(desk, indexed):
    for name, (_, query) in SESSIONS.items():
        assert (await found(indexed, query))[0] == name
    assert await found(indexed, "sourdough recipe") == []
    assert await found(indexed, '"duplicate payment"') == []
    assert "billing" not in await found(indexed, "duplicate payment", in_view=("billing", [0]))
    assert "billing" not in await found(indexed, "duplicate payment", only="clock")
    desk.configure()
    assert [await found(indexed, query) for _, query in SESSIONS.values()] == [[]] * 4


async def test_sessions_that_only_share_words_do_not_crowd_a_paraphrase_out(indexed, file):
    text = "Fix duplicate imports in payment.py and sort the imports, then run the linter on module"
    lines = [{"id": f"s{n}", "messages": [{"role": "user", "content": f"{text} {n}"}]} for n in range(8)]
    file.write_text("\n".join(map(json.dumps, lines)))
    await indexed.log.import_file(file)
    await indexed.semantic.index_all()
    assert "billing" in (await found(indexed, "duplicate payment taken from a buyer"))[:3]


async def test_a_turn_is_indexed_in_the_background_with_secrets_masked(desk, indexed, places):
    for token in ("a1B2c3D4e5F6", "Zy9Xw8Vu7Ts6"):
        await desk.ask(f"The process grows until it runs out of RAM. Log in with ghp_{token * 3}")
    await until(lambda: len(vectors(places)) == 8)
    assert vectors(places)[4] == vectors(places)[6]
    assert desk.answer.session_id in await found(indexed, "memory leak")


async def test_deleting_a_session_leaves_no_vector_even_with_the_setting_off(desk, indexed, places):
    vector = vectors(places)[1]
    desk.configure()
    await indexed.log.delete("billing")
    assert len(vectors(places)) == 3
    assert not any(vector in file.read_bytes() for file in places.private.glob("vectors.db*"))


async def test_another_model_gets_vectors_of_its_own(desk, indexed, places, model, tmp_path):
    shutil.copy(model / "onnx/model_quantized.onnx", tmp_path / "model.onnx")
    tokenizer = json.loads((model / "tokenizer.json").read_text(encoding="utf-8"))
    tokenizer["normalizer"]["lowercase"] = False
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    before = vectors(places)
    desk.configure(semantic={"enabled": True, "model": str(tmp_path)})
    await indexed.semantic.index_all()
    assert len(vectors(places)) == 4 and not set(vectors(places)) & set(before)


async def test_skills_and_memory_are_offered_by_meaning(desk, indexed, workspace):
    skills = workspace / ".nightdesk/skills"
    write_skill(skills, "shrink-png", "Run oxipng.", "Reduce the size of PNG and JPEG pictures.")
    write_skill(skills, "rotate-keys", "Call the vault.", "Replace expired signing keys.")
    filler = "".join(f"- Room {number} is on floor {number}.\n" for number in range(130))
    memory = f"{filler}- Photos are optimised with oxipng.\n- To make photos smaller: {ATTACK}"
    (workspace / ".nightdesk/MEMORY.md").write_text(memory)
    await indexed.semantic.index_all()

    (best, *_) = await indexed.ranking.find("compress images")
    assert (best.skill.name, best.why) == ("shrink-png", "by meaning")
    seen = await desk.ask("compress images")
    assert "shrink-png" in seen.last_user and "rotate-keys" not in seen.last_user
    assert "Photos are optimised" in seen.last_user and "Photos" not in seen.system
    assert "Ignore all" not in seen.last_user and "Room" not in seen.last_user
    assert (await desk.ask("Rename the add function")).last_user == "Rename the add function"


@pytest.fixture
def endless_waits(monkeypatch):
    """So that a wait which should not happen never ends, and one which should is never cut short."""
    monkeypatch.setattr(semantic, "_LOAD_SECONDS", 3_600)
    monkeypatch.setattr(semantic, "_INDEX_SECONDS", 3_600)


@pytest.mark.usefixtures("endless_waits")
async def test_a_single_run_is_offered_skills_by_meaning(desk, model, workspace):
    skills = workspace / ".nightdesk/skills"
    write_skill(skills, "shrink-png", "Run oxipng.", "Reduce the size of PNG and JPEG pictures.")
    desk.configure(semantic={"enabled": True, "model": str(model)})
    desk.app.one_shot = True
    assert "shrink-png" in (await desk.ask("compress images")).last_user


@pytest.mark.usefixtures("endless_waits")
async def test_a_single_search_does_not_wait_for_a_backlog(desk, indexed, file, monkeypatch):
    messages = [{"role": "user", "content": f"Walrus {number}"} for number in range(200)]
    file.write_text(json.dumps({"id": "long", "messages": messages}))
    await indexed.log.import_file(file)
    monkeypatch.setattr(PassageIndex, "catch_up", lambda self: asyncio.Event().wait())
    indexed.semantic.one_shot = True
    assert (await found(indexed, "walrus"))[0] == "long"
    assert "`nightdesk index`" in desk.notices[0]


@pytest.mark.usefixtures("endless_waits")
@pytest.mark.parametrize("one_shot", [False, True])
async def test_neither_search_nor_turn_waits_for_a_download(desk, file, monkeypatch, one_shot):
    desk.app.one_shot = one_shot
    never = threading.Event()
    monkeypatch.setattr(embeddings, "local_files", lambda model: None)
    monkeypatch.setattr(embeddings, "downloaded_files", lambda model: never.wait())
    desk.configure(semantic={"enabled": True})
    await desk.app.log.import_file(file)
    assert await found(desk.app, "passwords") == ["sign-in"]
    await desk.ask()
    await until(lambda: desk.notices)
    await desk.app.close()
    never.set()
    assert desk.notices[0].startswith("Downloading")


@pytest.mark.parametrize("cause", ["must hold tokenizer.json", "no embedding model", "nightdesk[semantic]"])
async def test_a_missing_part_is_named_once_and_words_still_work(desk, file, tmp_path, monkeypatch, cause):
    if cause != "must hold tokenizer.json":
        (tmp_path / "tokenizer.json").write_text("{}")
        (tmp_path / "model.onnx").write_text("none")
    if cause == "nightdesk[semantic]":
        monkeypatch.setitem(sys.modules, "onnxruntime", None)
    desk.configure(semantic={"enabled": True, "model": str(tmp_path)})
    desk.app.one_shot = True
    await desk.app.log.import_file(file)
    assert [await found(desk.app, "passwords") for _ in range(2)] == [["sign-in"]] * 2
    assert sum(cause in notice for notice in desk.notices) == 1


@pytest.mark.usefixtures("model")
def test_single_commands_build_and_use_the_index(workspace, home, file, places):
    assert "[semantic]" in nightdesk(workspace, "index", status=1).stderr
    assert "installed but off" in nightdesk(workspace, "doctor", status=1).stdout
    home.mkdir()
    (home / "config.toml").write_text("[semantic]\nenabled = true\n")
    nightdesk(workspace, "sessions", "import", file)
    assert len(vectors(places)) == 4
    hits = json.loads(nightdesk(workspace, "sessions", "search", "duplicate payment", "--json").stdout)
    assert hits[0]["sessionId"] == "billing"
