"""How to start one unattended turn of Codex CLI, opencode and pi, and how each names its tools."""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from .agent import WINDOW, environment, require
from .network import require_no_network

PACKAGES = {"codex": "@openai/codex", "opencode": "opencode-ai", "pi": "@mariozechner/pi-coding-agent"}


class Launch(NamedTuple):
    command: list
    """The prompt follows it."""
    env: dict
    tool_call: Callable
    """From a tool's name and arguments in Nightdesk to those in this agent."""


def versions(folder):
    """Of the rivals that npm installed in the folder."""
    manifests = {
        name: folder / "node_modules" / package / "package.json" for name, package in PACKAGES.items()
    }
    return {
        name: json.loads(file.read_bytes())["version"] for name, file in manifests.items() if file.exists()
    }


def launch(name, folder, home, url):
    """Every start of a rival passes here."""
    require_no_network(name)
    start = {"codex": _codex, "opencode": _opencode, "pi": _pi}[name](folder / "node_modules", home, url)
    return start._replace(env=environment(home) | {"TMPDIR": str(home)} | start.env)


def _codex(modules, home, url):
    """Its native program, without the Node launcher. It reads and edits through its shell tool."""

    def tool_call(name, arguments):
        lines = {
            "read_file": ["cat {path}"],
            "edit_file": [
                *("apply_patch <<'PATCH'", "*** Begin Patch", "*** Update File: {path}"),
                *("@@", "-{old}", "+{new}", "*** End Patch", "PATCH"),
            ],
            "shell": ["{command}"],
        }
        return "exec_command", {"cmd": "\n".join(lines[name]).format(**arguments)}

    settings = {
        "model": "scripted",
        "model_provider": "scripted",
        "sandbox_mode": "danger-full-access",
        "model_providers.scripted.name": "scripted",
        "model_providers.scripted.base_url": f"{url}/v1",
        "model_providers.scripted.wire_api": "responses",
    }
    _write(home / ".codex/config.toml", "".join(f'{key} = "{value}"\n' for key, value in settings.items()))
    return Launch([_program(modules, "@openai/codex-*/vendor/*/bin/codex"), "exec"], {}, tool_call)


def _opencode(modules, home, url):
    def tool_call(name, arguments):
        if name == "shell":
            return "bash", arguments | {"description": "A step"}
        keys = {"path": "filePath", "old": "oldString", "new": "newString"}
        return name.removesuffix("_file"), {keys[key]: value for key, value in arguments.items()}

    server = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1"},
        "models": {"model": {}},
    }
    settings = {"model": "scripted/model", "provider": {"scripted": server}}
    _write(home / ".config/opencode/opencode.json", json.dumps(settings))
    downloads = ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH")
    env = {f"OPENCODE_DISABLE_{name}": "1" for name in downloads}
    # A title spares it a request to the model.
    return Launch([_program(modules, "opencode-linux-*/bin/opencode"), "run", "--title=Task"], env, tool_call)


def _pi(modules, home, url):
    def tool_call(name, arguments):
        if name == "edit_file":
            change = {"oldText": arguments["old"], "newText": arguments["new"]}
            return "edit", {"path": arguments["path"], "edits": [change]}
        return {"read_file": "read", "shell": "bash"}[name], arguments

    server = {"api": "openai-completions", "baseUrl": f"{url}/v1", "apiKey": "scripted-key"}
    server["models"] = [{"id": "scripted", "contextWindow": WINDOW}]
    _write(home / ".pi/agent/models.json", json.dumps({"providers": {"scripted": server}}))
    require(node := shutil.which("node"), "pi needs node.")
    env = {"PI_OFFLINE": "1", "PATH": os.pathsep.join([str(Path(node).parent), environment(home)["PATH"]])}
    return Launch(
        [modules / ".bin/pi", "--provider", "scripted", "--model", "scripted", "-p"], env, tool_call
    )


def _program(modules, pattern):
    found = sorted(modules.glob(pattern), key=lambda path: len(str(path)))
    require(found, f"{modules} holds no {pattern}.")
    return found[0]


def _write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
