"""Hermes Agent, through `hermes-acp`. It contacts outside hosts if it can, so it is given no network."""

import json
import subprocess
from importlib.metadata import distributions

from .agent import WINDOW, Agent, environment
from .network import require_no_network

_TOOLS = {"read_file": "read_file", "edit_file": "patch", "search": "search_files", "shell": "terminal"}


def hermes_version(venv):
    folders = [str(folder) for folder in venv.glob("lib/python*/site-packages")]
    return next((found.version for found in distributions(name="hermes-agent", path=folders)), None)


def hermes_environment(home):
    """Every start of Hermes passes here."""
    require_no_network("Hermes")
    return environment(home) | {
        "TMPDIR": str(home),
        "HERMES_HOME": str(home / ".hermes"),
        "HERMES_DISABLE_LAZY_INSTALLS": "1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def configure(home, base_url):
    """Its defaults, less review and all that would reach for the network."""
    model = {"provider": "custom", "default": "scripted", "api_key": "none", "context_length": WINDOW}
    files = {
        "config.yaml": {
            "model": model | {"base_url": base_url},
            "skills": {"creation_nudge_interval": 0},
            "memory": {"nudge_interval": 0},
            "security": {"allow_lazy_installs": False, "tirith_enabled": False},
            "model_catalog": {"enabled": False},
            "lsp": {"install_strategy": "manual"},
        },
        # It fetches these two catalogues unless it finds fresh copies.
        "models_dev_cache.json": {"none": {"models": {}}},
        "cache/openrouter_model_metadata.json": {"none": {"context_length": 1}},
    }
    for name, content in files.items():
        (home / ".hermes" / name).parent.mkdir(parents=True, exist_ok=True)
        (home / ".hermes" / name).write_text(json.dumps(content))


class Hermes(Agent):
    stderr = subprocess.DEVNULL

    def __init__(self, venv, root, home, model):
        configure(home, f"{model.url}/v1")
        super().__init__([venv / "bin/hermes-acp"], root, hermes_environment(home), model)
        self.call("initialize", protocolVersion=1, clientCapabilities={})
        self.session = self.call("session/new", cwd=str(root), mcpServers=[])["sessionId"]

    def ask(self, prompt):
        self.call("session/prompt", sessionId=self.session, prompt=[{"type": "text", "text": prompt}])

    def tool_call(self, name, arguments):
        renamed = {{"old": "old_string", "new": "new_string"}.get(k, k): v for k, v in arguments.items()}
        return _TOOLS[name], renamed | ({"mode": "replace"} if name == "edit_file" else {})

    def failures(self, steps):
        results = self.model.requests[-1].results[-steps:] if steps else []
        return [result for result in results if json.JSONDecoder().raw_decode(result)[0].get("error")]

    def handle(self, method, params):
        if method != "session/request_permission":
            return None
        self.approvals += 1
        return {"outcome": {"outcome": "selected", "optionId": "allow_once"}}

    def frame(self, body):
        return body + b"\n"

    def incoming(self, stream):
        return stream
