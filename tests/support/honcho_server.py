"""The part of Honcho's v3 API that Nightdesk calls, after its published request schemas and its SDK.

It is stricter than Honcho: an unknown field, or a peer or session that was never created, is refused.
It draws no conclusions; a test sets `representation`.
"""

import json
import re
import threading
from contextlib import contextmanager
from typing import Annotated

import msgspec
from msgspec import Meta

from .web import serving

KEY = "honcho-test-key"
Name = Annotated[str, Meta(pattern=r"^[a-zA-Z0-9_-]+$", max_length=512)]
_CREATED = {"created_at": "2026-01-01T00:00:00Z", "metadata": {}, "configuration": {}}


class Strict(msgspec.Struct, forbid_unknown_fields=True):
    pass


class Named(Strict):
    id: Name


class PeerConfig(Strict):
    observe_me: bool | None = None
    observe_others: bool | None = None


class NewSession(Named):
    peers: dict[Name, PeerConfig] = {}


class NewMessage(Strict):
    content: Annotated[str, Meta(max_length=25_000)]
    peer_id: Name


class NewMessages(Strict):
    messages: Annotated[list[NewMessage], Meta(min_length=1, max_length=100)]


class Question(Strict):
    search_query: str | None = None
    max_conclusions: Annotated[int, Meta(ge=1, le=100)] | None = None


class Honcho:
    def __init__(self):
        self.representation, self.status = "", 200
        self.answering = threading.Event()
        self.answering.set()
        self.messages, self.queries, self.refused = [], [], []
        self._known = set()

    def answer(self, request):
        self.answering.wait()
        status, content = self.status, {"detail": "Out of order"}
        try:
            assert (request.command, request.headers["Authorization"]) == ("POST", f"Bearer {KEY}")
            if status == 200:
                content = self._route(re.split("/", request.path)[1:], request.body)
        except (AssertionError, msgspec.DecodeError) as error:
            self.refused.append(f"{request.path}: {error}")
            status, content = 422, {"detail": str(error)}
        return status, {"Content-Type": "application/json"}, json.dumps(content).encode()

    def _route(self, path, body):
        assert path[:2] == ["v3", "workspaces"]
        path = tuple(path[2:])
        assert len(path) < 2 or path[:-1] in self._known, "not found"
        match path:
            case ():
                return self._create(path, msgspec.json.decode(body, type=Named).id)
            case (workspace, "peers"):
                return self._create(path, msgspec.json.decode(body, type=Named).id, workspace_id=workspace)
            case (workspace, "sessions"):
                session = msgspec.json.decode(body, type=NewSession)
                self._known |= {(workspace, "peers", peer) for peer in session.peers}
                return self._create(path, session.id, workspace_id=workspace, is_active=True)
            case (_, "peers", _, "representation"):
                self.queries.append(msgspec.json.decode(body, type=Question).search_query)
                return {"representation": self.representation}
            case (workspace, "sessions", session, "messages"):
                new = msgspec.json.decode(body, type=NewMessages).messages
                assert all((workspace, "peers", each.peer_id) in self._known for each in new)
                self.messages += [(session, each.peer_id, each.content) for each in new]
                common = {"id": "m", "session_id": session, "workspace_id": workspace, "token_count": 1}
                return [msgspec.to_builtins(each) | common | _CREATED for each in new]
        raise AssertionError("no such route")

    def _create(self, path, name, **fields):
        self._known.add((*path, name))
        return {"id": name, **fields, **_CREATED}


@contextmanager
def honcho_server():
    honcho = Honcho()
    with serving(honcho.answer) as honcho.url:
        try:
            yield honcho
        finally:
            honcho.answering.set()
    assert not honcho.refused
