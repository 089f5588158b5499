import json
import os
import shutil

import pytest

from tests.models.talk import READ
from tools.drivers.commands import nightdesk
from tools.scripted.model import Say
from tools.scripted.ollama import ScriptedOllama


def checks(workspace, *arguments, **options):
    found = json.loads(nightdesk(workspace, "doctor", "--json", *arguments, **options).stdout)
    return {
        name: [(c["state"], c["detail"]) for c in found if c["name"] == name]
        for name in ("ping", "git", "local")
    }


def test_a_running_ollama_is_offered_and_the_offer_passes_the_ping(workspace):
    with ScriptedOllama(lambda seen: Say(seen.results[0]) if seen.results else Say(calls=[READ])) as ollama:
        ports = {"NIGHTDESK_LOCAL_PORTS": f"0, {ollama.url.rpartition(':')[2]}"}
        ((_, offer),) = checks(workspace, env=ports, status=1)["local"]
        variables = dict(word.split("=") for word in offer.partition("export ")[2].split())
        proof, small = checks(workspace, "--ping", env=variables)["ping"]
    assert proof == ("ok", "the model answers, calls a tool and uses its result; its window is 4,096 tokens")
    assert small[0] == "warning" and "OLLAMA_CONTEXT_LENGTH" in small[1]


@pytest.mark.parametrize(
    ("script", "state", "told"),
    [([], "warning", "called no tool"), ([Say(calls=[READ]), Say("No", status=400)], "error", "rejected")],
)
def test_the_ping_tells_of_a_model_that_cannot_do_the_work(workspace, server, script, state, told):
    server.script = script
    ((found, detail),) = checks(workspace, "--ping", env=server.env(), status=int(state == "error"))["ping"]
    assert found == state and told in detail


@pytest.mark.parametrize(("version", "state"), [("2.31.9", "error"), ("2.32.0.windows.1", "ok")])
def test_a_git_that_ignores_our_settings_is_refused(workspace, tmp_path, server, version, state):
    script = (
        f'case "$*" in *version) echo "git version {version}";; *) exec {shutil.which("git")} "$@";; esac'
    )
    (tmp_path / "git").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "git").chmod(0o755)
    env = server.env() | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    assert checks(workspace, env=env, status=int(state == "error"))["git"][0][0] == state
