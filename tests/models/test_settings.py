import pytest

from server.core.errors import NightdeskError
from server.core.settings import load_settings

SERVER = '[mcpServers.x]\ncommand = "x"\n'


@pytest.fixture
def load(home):
    def write_and_load(text):
        home.mkdir(exist_ok=True)
        (home / "config.toml").write_text(text)
        return load_settings()

    return write_and_load


@pytest.mark.parametrize(
    "above",
    [SERVER, f'{SERVER}[mcpServers.x.env]\nA = "b"\n', "[mcpServers]\n", "[headers]\n", "[sandbox]\n"],
)
@pytest.mark.parametrize("line", ['approval = "plan"', "max_turn_cost = 1"])
def test_a_setting_below_a_table_is_an_error_that_names_it(load, above, line):
    with pytest.raises(NightdeskError, match=f"`{line.split()[0]}`"):
        load(above + line)


def test_a_servers_own_keys_may_share_a_name_with_a_setting(load):
    text = '[mcpServers.context]\nurl = "u"\nautoApprove = []\nheaders = {a = "b"}\nenv = {api_key = "k"}'
    assert load(text).mcp_servers["context"]["env"] == {"api_key": "k"}


@pytest.mark.parametrize(("value", "expected"), [("", True), ("0", False), ("False", False), ("1", True)])
def test_the_briefing_can_be_turned_off(monkeypatch, value, expected):
    monkeypatch.setenv("NIGHTDESK_BRIEFING", value)
    assert load_settings().briefing is expected
