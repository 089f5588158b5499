"""An agent in a process of its own, driven as an editor would: JSON-RPC over stdio."""

import json
import subprocess
import threading
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from time import perf_counter

import psutil

from tools.scripted.model import Say

WINDOW = 1_000_000
PROMPT = "Find out why the retry test times out, and fix it."
_PATIENCE_SECONDS = 120


class BenchmarkError(Exception):
    """What was timed did not do its job, so the time means nothing."""


def require(condition, problem):
    if not condition:
        raise BenchmarkError(str(problem)[:300])


def environment(home):
    """Nothing of the user's: no key, no proxy, no git settings."""
    return {"PATH": "/usr/local/bin:/usr/bin:/bin", "LANG": "C.UTF-8", "HOME": str(home)}


def resident_mib(pid):
    """Summed over the process and all below it."""
    total, top = 0, psutil.Process(pid)
    for process in [top, *top.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 2**20


class Agent:
    """A subclass speaks one protocol: `frame`, `incoming`, `handle`, `ask`, `tool_call` and `failures`."""

    def __init__(self, command, root, env, model):
        self.root, self.model, self.approvals = root, model, 0
        self._ids, self._waiting, self._writing = count(1), {}, threading.Lock()
        self.spawned = perf_counter()
        self.process = subprocess.Popen(
            command, cwd=root, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.stderr
        )
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        self.process.kill()
        self.process.wait()

    def turn(self, steps=(), text=""):
        """Plays `(tool, arguments)` steps, named as Nightdesk names them. Gives the model's requests."""
        self.model.play(Say(text, [self.tool_call(*step)]) for step in steps)
        self.asked = perf_counter()
        self.ask(PROMPT)
        requests = self.model.requests
        require(len(requests) > len(steps), f"{len(steps)} steps made {len(requests)} requests")
        require(not (failed := self.failures(len(steps))), failed)
        return requests

    def steps_ms(self, steps):
        self.turn(steps)
        return self.model.gaps_ms()[: len(steps)]

    def prompt_ms(self):
        return (self.turn()[0].received - self.asked) * 1000

    def first_request_ms(self):
        return (self.turn()[0].received - self.spawned) * 1000

    def memory_mib(self):
        return resident_mib(self.process.pid)

    def call(self, method, /, **params):
        number = next(self._ids)
        answer = self._waiting[number] = Future()
        self.send(id=number, method=method, params=params)
        reply = answer.result(_PATIENCE_SECONDS)
        require("error" not in reply, reply.get("error"))
        return reply.get("result")

    def send(self, **message):
        with self._writing:
            self.process.stdin.write(self.frame(json.dumps({"jsonrpc": "2.0"} | message).encode()))
            self.process.stdin.flush()

    def _read(self):
        for message in map(json.loads, self.incoming(self.process.stdout)):
            if "method" not in message:
                self._waiting.pop(message["id"]).set_result(message)
                continue
            result = self.handle(message["method"], message.get("params"))
            if "id" in message:
                self.send(id=message["id"], result=result)
        for answer in list(self._waiting.values()):
            answer.set_result({"error": "The process ended."})
