"""A model server that plays a script over real HTTP, in all three wire protocols.

    with ScriptedModel([Say(calls=[("read_file", {"path": "a"})]), Say("It is empty.")]) as model:
        nightdesk(workspace, "run", "What is in a?", env=model.env("anthropic"))
    assert model.requests[1].results == [...]

It answers 400 to what the real APIs refuse, and leaving the `with` then fails. A test that expects a refusal
takes it out of `model.refused`.

As a process, `python -m tools.scripted.model SCRIPT.json [PROVIDER]` plays a JSON list of `Say`
fields, prints the environment as one line of JSON, and serves until its stdin closes.
"""

import json
import select
import socket
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from .providers import ClaudeCache, check_provider, hides_reasoning
from .replies import encode_aws_event, encode_event, error_body, overflow_body, stream_events
from .requests import CLOUD_PATH, RefusedError, Seen, check

PROVIDERS = ("openai-compatible", "openai", "anthropic")
_PATHS = {"/v1/chat/completions": "openai-compatible", "/v1/responses": "openai", "/v1/messages": "anthropic"}


@dataclass
class Say:
    text: str = ""
    calls: list = field(default_factory=list)
    """`(name, arguments)`. Arguments given as a string are sent as they are, so they can be broken."""
    reasoning: str = ""
    status: int = 200
    """Any other status is an error response, with `text` as its message."""
    headers: dict = field(default_factory=dict)
    cut: bool = False
    """Drop the connection after the content, before the stream has ended."""
    stall: float = 0
    """Seconds of silence at that same point. It ends early if the client hangs up."""
    long_write: bool = False
    """The calls take long to write, so Claude is silent for a minute unless asked to stream them eagerly."""
    finish: str = "done"
    """Or `length`, `refusal`, or `error` for an overload error inside the stream."""
    ids: list | None = None
    """Ids for the calls, in place of fresh ones."""
    stream: bytes | None = None
    """The exact response body, in place of all that would be generated."""


class ScriptedModel:
    def __init__(self, script=(), *, window=None, pages=None):
        """`script` is a list of `Say`, followed by "Done." for ever, or a function from `Seen` to `Say`."""
        self.script = script
        self.window = window
        self.pages = {"/v1/models": {"data": [{"id": "scripted"}]}} | (pages or {})
        """What GET answers, by path."""
        self.serves = ""
        """The model behind whatever name is asked for, as at a gateway. It decides the provider's rules."""
        self.claude_cache = ClaudeCache()
        self.requests = []
        self.probes = []
        """The GET requests."""
        self.refused = []
        self._prefixes = set()
        self._connections = []
        self._lock = threading.Lock()

    @property
    def script(self):
        return self._script

    @script.setter
    def script(self, script):
        self._script = script if callable(script) else list(script)

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self.hang_up()
        assert not self.refused, f"The model server refused: {self.refused}"

    def hang_up(self):
        """Close every open connection."""
        for connection in self._connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def settings(self, provider="openai-compatible"):
        """The window is set wide, so nothing is compacted unless a test changes it or gives `window=`."""
        return {
            "provider": provider,
            "base_url": self.url if provider == "anthropic" else f"{self.url}/v1",
            "api_key": "scripted-key",
            "model": "scripted",
            "context_window": 200_000,
        }

    def env(self, provider="openai-compatible"):
        return {f"NIGHTDESK_{name.upper()}": str(value) for name, value in self.settings(provider).items()}

    def page(self, path):
        return self.pages.get(path)

    def counted(self, seen, tokens):
        """The tokens of the request that reach the model."""
        return tokens

    def _answer(self, seen):
        """The `Say`, and its stream as events before and after the point of a cut or stall."""
        self.requests.append(seen)
        try:
            prefixes, name = check(seen), self.serves or seen.body["model"]
            check_provider(seen, name)
        except (RefusedError, LookupError, TypeError, ValueError) as error:
            self.refused.append(f"{seen.protocol}: {error!r}")
            return Say(str(error), status=400), [], []
        with self._lock:
            seen.tokens = self.counted(seen, prefixes[-1].tokens)
            if self.window and seen.tokens > self.window:
                seen.overflowed = True
                return Say(status=400, stream=overflow_body(seen.protocol, seen.tokens, self.window)), [], []
            seen.cached = max((p.tokens for p in prefixes if p.digest in self._prefixes), default=0)
            self._prefixes.update(p.digest for p in prefixes)
            if seen.protocol == "anthropic" and "claude-" in name:
                seen.cached, seen.cache_seconds = self.claude_cache.read_and_write(seen, prefixes)
        try:
            script = self.script
            say = script(seen) if callable(script) else script.pop(0) if script else Say("Done.")
            if hides_reasoning(seen, name):
                say = replace(say, reasoning="")
            if say.long_write and not all(tool.get("eager_input_streaming") for tool in seen.body["tools"]):
                say = replace(say, stall=60)
            return say, *stream_events(say, seen, prefixes[-1].digest)
        except Exception as error:
            self.refused.append(f"The script itself failed: {error!r}")
            return Say(repr(error), status=400), [], []


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.model = self.server.model
        self.model._connections.append(self.connection)

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.model.probes.append(self._see(""))
        page = self.model.page(self.path)
        self._send_whole(404 if page is None else 200, {}, json.dumps(page).encode())

    def do_POST(self):
        if self.path.startswith("/api/"):
            self.do_GET()
            return
        path = self.path.partition("?")[0].removeprefix("/openai")
        seen = self._see("anthropic" if CLOUD_PATH.search(path) else _PATHS.get(path, ""))
        if len(seen.raw) < int(self.headers.get("content-length", 0)):
            return  # The client died while sending.
        if not seen.protocol:
            self._send_whole(404, {}, b"Not found")
            return
        say, content, ending = self.model._answer(seen)
        if say.status != 200 or say.stream is not None:
            body = error_body(seen.protocol, say.status, say.text) if say.stream is None else say.stream
            seen.answered = time.perf_counter()
            self._send_whole(say.status, say.headers, body)
        else:
            self._send_stream(seen, say, content, ending)
        seen.forget_parsed()

    def _see(self, protocol):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        received = time.perf_counter()
        headers = {name.lower(): value for name, value in self.headers.items()}
        return Seen(raw, protocol, received, self.path, headers, self.client_address[1])

    def _send_whole(self, status, headers, body):
        kind = "text/event-stream" if status == 200 and self.command == "POST" else "application/json"
        self.wfile.write(_head(status, {"content-type": kind, "content-length": len(body)} | headers) + body)

    def _send_stream(self, seen, say, content, ending):
        head = _head(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"} | say.headers)
        encode = encode_aws_event if seen.path.startswith("/model/") else encode_event
        pending = head + _chunk(content, encode)
        if say.cut or say.stall:
            self.wfile.write(pending)
            pending = b""
            seen.abandoned = bool(select.select([self.connection], [], [], say.stall)[0])
            if say.cut or seen.abandoned:
                self.close_connection = True
                return
        pending += _chunk(ending, encode) + b"0\r\n\r\n"
        seen.answered = time.perf_counter()
        self.wfile.write(pending)


def _head(status, headers):
    lines = [f"HTTP/1.1 {status} Scripted", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
    return "\r\n".join(lines).encode()


def _chunk(events, encode):
    data = b"".join(map(encode, events))
    return b"%x\r\n%s\r\n" % (len(data), data)


if __name__ == "__main__":
    with ScriptedModel([Say(**fields) for fields in json.loads(Path(sys.argv[1]).read_bytes())]) as served:
        print(json.dumps(served.env(*sys.argv[2:])), flush=True)
        sys.stdin.read()
