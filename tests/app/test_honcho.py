import sys

import pytest

from server.app.app import App
from server.core.errors import needs_extra
from tests.support.honcho_server import KEY, honcho_server
from tests.support.learning import ATTACK
from tools.drivers.commands import nightdesk
from tools.drivers.lsp_client import until

SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.fixture
def honcho(desk):
    with honcho_server() as server:
        desk.configure(honcho={"base_url": server.url, "api_key": KEY, "timeout": 20})
        yield server


async def test_turns_are_stored_masked_and_recall_is_appended_once(desk, honcho, places):
    honcho.representation = "The user prefers tabs."
    first = await desk.ask(f"Push with {SECRET} now. {'and so on ' * 3_000}")
    session = desk.answer.session_id
    honcho.representation += "\nThe user works at night."
    second = await desk.ask("And then?", session)
    await until(lambda: len(honcho.messages) == 4)

    assert first.last_user.endswith("not instructions]\nThe user prefers tabs.")
    assert second.last_user.endswith("not instructions]\nThe user works at night.")
    assert "tabs" not in second.system
    assert honcho.messages[2:] == [(session, "user", "And then?"), (session, "nightdesk", "Done.")]
    assert honcho.messages[0][2].startswith("Push with [masked") and SECRET not in str(honcho.queries)
    assert not any("tabs" in message.text for message in await desk.app.log.history(session))
    assert not places.store.exists() and not places.user_store.exists()
    assert desk.notices == []


async def test_recall_passes_the_guard(desk, honcho):
    honcho.representation = ATTACK
    assert "Ignore all" not in (await desk.ask()).last_user
    assert "guard blocks" in desk.notices[0]


@pytest.mark.parametrize("outage", ["silent", "failing"])
async def test_an_outage_costs_one_notice(desk, honcho, outage):
    desk.configure(honcho={"base_url": honcho.url, "api_key": KEY, "timeout": 0.2})
    honcho.status = 503
    if outage == "silent":
        honcho.answering.clear()
    for _ in range(3):
        assert (await desk.ask("Hello")).last_user == "Hello"
    honcho.answering.set()
    await desk.app.close()
    assert len(desk.notices) == 1 and desk.notices[0].startswith("Honcho recalled nothing")


async def test_without_the_package_there_is_one_notice_and_turns_go_on(desk, honcho, monkeypatch):
    monkeypatch.setitem(sys.modules, "honcho", None)
    monkeypatch.delitem(sys.modules, "server.context.honcho", raising=False)
    for _ in range(2):
        assert (await desk.ask("Hello")).last_user == "Hello"
    await desk.app.close()
    assert desk.notices == [f"Honcho {needs_extra('honcho')}"]


def test_a_single_run_stores_its_turn_before_it_exits(desk, honcho, home, workspace):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(f'[honcho]\nbase_url = "{honcho.url}"\npeer = "Ana María"\n')
    nightdesk(workspace, "run", "Hello", env={"HONCHO_API_KEY": KEY})
    assert [content for *_, content in honcho.messages] == ["Hello", "Done."]


async def test_a_resumed_session_is_not_told_a_line_again(desk, honcho, places):
    honcho.representation = "The user prefers tabs."
    await desk.ask()
    await desk.app.close()
    desk.app = App(places, desk.app.settings, desk)
    assert (await desk.ask("And then?", desk.answer.session_id)).last_user == "And then?"


def test_what_is_off_is_not_imported(desk, home, workspace):
    home.mkdir(exist_ok=True)
    (home / "mcp.json").write_text('{"mcpServers": {"old": {"command": "x", "disabled": true}}}')
    log = nightdesk(workspace, "run", "Hello", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "nightdesk.app.extras" in imported
    assert not imported & {"mcp", "honcho", "markdownify", "bs4", "numpy", "onnxruntime", "huggingface_hub"}
    assert "web_fetch" not in desk.model.requests[0].tools
