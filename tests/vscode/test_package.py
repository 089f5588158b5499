import json
import re
import subprocess

from tools import protocol_types
from tools.drivers.programs import editor_program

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


def test_an_estimated_cost_reads_about():
    spent = [{"tokens": 1500, "cost": cost, "estimatedCost": part} for cost, part in ((0, 0), (2, 0), (2, 1))]
    script = f"import {{ spending }} from './src/format.ts'; console.log({spent}.map(spending).join('\\n'))"
    command = [editor_program("node"), "--experimental-strip-types", "--input-type=module", "-e", script]
    shown = subprocess.run(command, cwd=EXTENSION, capture_output=True, encoding="utf-8", check=True).stdout
    assert shown.splitlines() == ["1.5K tokens", "1.5K tokens · $2.00", "1.5K tokens · about $2.00"]
