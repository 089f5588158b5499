"""Nightdesk, through `nightdesk lsp`. The editor allows everything at once."""

import os
import shutil
import subprocess
from contextlib import suppress
from queue import SimpleQueue
from time import perf_counter, sleep
from unittest.mock import patch

import psutil

from server.core.places import Places
from server.workspace.index.store import index_folder
from tools.drivers.commands import NIGHTDESK

from .agent import PROMPT, WINDOW, Agent, environment, require
from .workspaces import cached


def own_environment(home, model, provider="anthropic", **settings):
    settings = {"home": home / "nightdesk", "context_window": WINDOW, "review_interval": 0} | settings
    chosen = {f"NIGHTDESK_{name.upper()}": str(value) for name, value in settings.items()}
    return environment(home) | model.env(provider) | chosen


def places_in(home, root):
    with patch.dict(os.environ, NIGHTDESK_HOME=str(home / "nightdesk")):
        return Places(root)


def build_index(work, root, home):
    """Gives the home an up-to-date code index, so that no build runs beside what is timed."""

    def brief(home):
        env = environment(home) | {"NIGHTDESK_HOME": str(home / "nightdesk")}
        subprocess.run([NIGHTDESK, "brief", PROMPT], cwd=root, env=env, check=True, stdout=subprocess.DEVNULL)

    built = cached(work / f"index-{root.name}", brief)
    (places := places_in(home, root)).create_private()
    if not index_folder(places).exists():
        shutil.copytree(index_folder(places_in(built, root)), index_folder(places))
    brief(home)


def wait_for_index(home):
    """Waits for a running update of the code index. The one that follows `run` outlives it."""
    builds = [
        process
        for process in psutil.process_iter(["cmdline"])
        if any(word.startswith(f"{home}/") for word in process.info["cmdline"] or ())
        and "nightdesk.workspace.index.build" in process.info["cmdline"]
    ]
    for process in builds:
        with suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE:
                sleep(0.01)


class Nightdesk(Agent):
    stderr = None

    def __init__(self, root, home, model, **settings):
        self.session, self.events = None, []
        """Events are `(time of arrival, event)`, since the latest prompt."""
        self.diagnostics = SimpleQueue()
        super().__init__([NIGHTDESK, "lsp"], root, own_environment(home, model, **settings), model)
        capabilities = {"window": {"workDoneProgress": True}, "experimental": {"nightdesk": True}}
        self.call("initialize", processId=None, rootUri=root.as_uri(), capabilities=capabilities)
        self.send(method="initialized", params={})

    def command(self, name, /, **arguments):
        return self.call("workspace/executeCommand", command=f"nightdesk.{name}", arguments=[arguments])

    def ask(self, prompt):
        self.events = []
        answer = self.command("ask", prompt=prompt, sessionId=self.session)
        require(answer["stop"] == "done", answer["text"])
        self.session = answer["sessionId"]

    def tool_call(self, name, arguments):
        return name, arguments

    def failures(self, steps):
        return [event for _, event in self.events if event["type"] == "toolEnd" and event["outcome"] != "ok"]

    def handle(self, method, params):
        if method == "nightdesk/event":
            self.events.append((perf_counter(), params))
        elif method == "textDocument/publishDiagnostics":
            self.diagnostics.put(params)
        elif method == "nightdesk/approve":
            self.approvals += 1
            return {"decision": "once"}
        return [] if method == "nightdesk/diagnostics" else None

    def frame(self, body):
        return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)

    def incoming(self, stream):
        for line in stream:
            if line.startswith(b"Content-Length:"):
                length = int(line.split()[1])
            elif not line.strip():
                yield stream.read(length)
