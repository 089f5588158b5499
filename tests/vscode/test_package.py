import json
import re

from tools import protocol_types

EXTENSION = protocol_types.TARGET.parents[1]
MANIFEST = json.loads((EXTENSION / "package.json").read_bytes())


def test_the_protocol_types_are_the_servers():
    stale = protocol_types.TARGET.read_text(encoding="utf-8") != protocol_types.typescript()
    assert not stale, "Run `python -m tools.protocol_types`."


def test_a_workspace_can_set_nothing_and_must_be_trusted():
    settings = MANIFEST["contributes"]["configuration"]["properties"]
    assert {setting["scope"] for setting in settings.values()} == {"machine"}
    assert MANIFEST["capabilities"]["untrustedWorkspaces"]["supported"] is False


def test_the_extension_has_the_version_of_the_server_that_it_installs():
    from server import VERSION

    assert MANIFEST["version"] == VERSION


def test_the_lock_file_names_no_registry():
    assert not re.search(r'"resolved":', (EXTENSION / "package-lock.json").read_text(encoding="utf-8"))
