"""How the scripted server reads a request, and what it refuses."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

CLOUD_PATH = re.compile(r"/model/(.+)/invoke-with-response-stream$|/anthropic/models/(.+):streamRawPredict$")


class RefusedError(Exception):
    pass


@dataclass
class Turn:
    role: str
    """`user`, `assistant` or `tool`."""
    text: str = ""
    calls: list = field(default_factory=list)
    """`(name, arguments)`, as in `Say`."""
    ids: list = field(default_factory=list)
    """Of the calls; for a tool result, of the call that it answers."""
    images: int = 0


@dataclass
class Seen:
    raw: bytes = field(repr=False)
    protocol: str
    """One of `PROVIDERS`."""
    received: float
    """`time.perf_counter()` once the request was read."""
    path: str = ""
    headers: dict = field(default_factory=dict, repr=False)
    connection: int = 0
    """The client's port."""
    answered: float = 0.0
    """`time.perf_counter()` as the end of the reply was written."""
    tokens: int = 0
    cached: int = 0
    cache_seconds: int = 0
    """How long Claude keeps what this request wrote to its cache."""
    overflowed: bool = False
    abandoned: bool = False
    """The client hung up during a stall."""

    @cached_property
    def body(self):
        body = json.loads(self.raw.decode())
        # Bedrock and Vertex have the model in the address, and Bedrock the wish for a stream too.
        if cloud := CLOUD_PATH.search(self.path):
            body |= {"model": unquote(cloud[1] or cloud[2])} | ({"stream": True} if cloud[1] else {})
        return body

    @property
    def items(self):
        """The conversation as it was sent."""
        return self.body["input" if self.protocol == "openai" else "messages"]

    @property
    def system(self):
        if self.protocol == "openai-compatible":
            return _text(self.items[0]["content"]) if self.items[0]["role"] == "system" else ""
        return _text(self.body.get("instructions" if self.protocol == "openai" else "system"))

    @property
    def tools(self):
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", [])]

    @cached_property
    def messages(self):
        read = {"openai-compatible": _read_chat, "openai": _read_responses, "anthropic": _read_anthropic}
        return list(read[self.protocol](self.items))

    @property
    def last_user(self):
        return next(turn.text for turn in reversed(self.messages) if turn.role == "user")

    @property
    def results(self):
        """The text of every tool result, oldest first."""
        return [turn.text for turn in self.messages if turn.role == "tool"]

    def forget_parsed(self):
        """A long session would otherwise hold every history three times."""
        self.__dict__.pop("body", None)
        self.__dict__.pop("messages", None)


class Prefix(NamedTuple):
    digest: str
    tokens: int


def check(seen):
    """Raise if a real API would refuse the request. Gives its prefixes: the preamble, then one per item."""
    body = seen.body
    require(body.get("model") and body.get("stream") is True, "model and stream are required")
    require(body.get("tools") != [], "tools must not be an empty list")
    require(len(set(seen.tools)) == len(seen.tools), "tool names must be unique")
    require(all(map(_is_identifier, seen.tools)), "a tool's name is not valid")
    require(seen.messages and seen.messages[-1].role != "assistant", "the last message must be the user's")
    _check_turns(seen.messages)
    prefixes = list(_prefixes(seen))
    if seen.protocol == "anthropic":
        _check_anthropic(seen, prefixes)
    elif seen.protocol == "openai":
        _check_responses(seen, prefixes)
    return prefixes


def seal(prefix_digest, reasoning):
    """The signature that binds reasoning to its text, its model and all that came before it."""
    return hashlib.sha256(json.dumps([prefix_digest, reasoning]).encode()).hexdigest()


def _prefixes(seen):
    system = "" if seen.protocol == "openai-compatible" else seen.system  # there, it is the first item
    preamble = [seen.body["model"], system, seen.body.get("tools")]
    digest, size = hashlib.sha256(), 0
    for part in [preamble, *seen.items]:
        # Encoding raises on a lone surrogate, which the real APIs refuse too.
        data = json.dumps(_without_cache_marks(part), ensure_ascii=False).encode()
        digest.update(data)
        size += len(data)
        yield Prefix(digest.hexdigest(), size // 4)


def _without_cache_marks(item):
    if not (isinstance(item, dict) and isinstance(item.get("content"), list)):
        return item
    return item | {"content": [{k: v for k, v in b.items() if k != "cache_control"} for b in item["content"]]}


def _check_turns(turns):
    used, unanswered = set(), set()
    for turn in turns:
        if turn.role == "tool":
            require(turn.ids[0] in unanswered, f"the result {turn.ids[0]} answers no open call")
            unanswered.remove(turn.ids[0])
            continue
        require(not unanswered, f"calls have no result: {sorted(unanswered)}")
        require(turn.text.strip() or turn.calls or turn.images, f"empty {turn.role} content")
        for call_id, (name, arguments) in zip(turn.ids, turn.calls, strict=True):
            require(_is_identifier(call_id) and len(call_id) <= 40, f"the call id {call_id!r} is not valid")
            require(call_id not in used, f"duplicate call id {call_id}")
            require(_is_identifier(name), f"the call's name {name!r} is not valid")
            require(isinstance(arguments, dict), f"the arguments of {call_id} are no JSON object")
            used.add(call_id)
            unanswered.add(call_id)
    require(not unanswered, f"calls have no result: {sorted(unanswered)}")


def _check_anthropic(seen, prefixes):
    require(seen.body.get("max_tokens"), "max_tokens is required")
    versioned = (
        "anthropic_version" in seen.body
        if CLOUD_PATH.search(seen.path)
        else "anthropic-version" in seen.headers
    )
    require(versioned, "the API version is required")
    require(seen.items[0]["role"] == "user", "the first message must be the user's")
    require(seen.raw.count(b'"cache_control":') <= 4, "at most 4 cache breakpoints")
    require("system" not in seen.body or seen.system.strip(), "empty system prompt")
    calls = 0
    for message, before in zip(seen.items, prefixes, strict=False):
        require(message["role"] in ("user", "assistant"), "unknown role")
        require(message["content"], "empty content")
        kinds = [block["type"] for block in _blocks(message["content"])]
        require(kinds[:calls] == ["tool_result"] * calls, "every result must open the very next message")
        require(kinds[-1] != "thinking", "a message cannot end with a thinking block")
        calls = kinds.count("tool_use")
        for block in _blocks(message["content"]):
            if block["type"] == "text":
                require(block["text"].strip(), "empty text block")
            elif block["type"] == "tool_result" and block.get("is_error"):
                require(block.get("content"), "empty content in a failed result")
            elif block["type"] == "thinking":
                sealed = block["signature"] == seal(before.digest, block["thinking"])
                require(sealed, "a thinking block was altered, or is bound to a different conversation")


def _check_responses(seen, prefixes):
    require(seen.body.get("store") is False, "store must be off")
    require(len(seen.body.get("prompt_cache_key", "")) <= 64, "prompt_cache_key is too long")
    for item, following, before in zip(seen.items, [*seen.items[1:], {}], prefixes, strict=False):
        if item.get("type") == "reasoning":
            sealed = item.get("encrypted_content") == seal(before.digest, _text(item["summary"]))
            require(sealed, "a reasoning item was altered, or is bound to a different conversation")
            followed = following.get("type") == "function_call" or following.get("role") == "assistant"
            require(followed, "a reasoning item lacks its following item")
        elif item.get("role") == "assistant" and "id" in item:
            require(item.get("phase"), "a message lost its phase")


def _read_chat(items):
    for item in items:
        if item["role"] == "tool":
            require(not _images(item["content"]), "only a user's message can hold an image")
            yield Turn("tool", _text(item["content"]), ids=[item["tool_call_id"]])
        elif item["role"] != "system":
            require(item.get("tool_calls") != [], "tool_calls must not be an empty list")
            turn = _turn(item)
            for call in item.get("tool_calls", []):
                turn.calls.append((call["function"]["name"], json.loads(call["function"]["arguments"])))
                turn.ids.append(call["id"])
            yield turn


def _read_responses(items):
    turns = []
    for item in items:
        kind = item.get("type", "message")
        if kind == "message":
            turns.append(_turn(item))
        elif kind == "function_call_output":
            turns.append(
                Turn("tool", _text(item["output"]), ids=[item["call_id"]], images=_images(item["output"]))
            )
        elif kind == "function_call":
            if not turns or turns[-1].role != "assistant":
                turns.append(Turn("assistant"))
            turns[-1].calls.append((item["name"], json.loads(item["arguments"])))
            turns[-1].ids.append(item["call_id"])
        else:
            require(kind == "reasoning", f"unknown item type {kind}")
    return turns


def _read_anthropic(items):
    for item in items:
        turn, blocks = _turn(item), _blocks(item["content"])
        for block in blocks:
            if block["type"] == "tool_result":
                content = block.get("content")
                yield Turn("tool", _text(content), ids=[block["tool_use_id"]], images=_images(content))
            elif block["type"] == "tool_use":
                turn.calls.append((block["name"], block["input"]))
                turn.ids.append(block["id"])
        if not blocks or blocks[-1]["type"] != "tool_result":
            yield turn


def _turn(item):
    content = item.get("content")
    return Turn(item["role"], _text(content), images=_images(content))


def _images(content):
    return sum("image" in block["type"] for block in _blocks(content))


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _text(content):
    return "".join(block.get("text", "") for block in _blocks(content))


def _is_identifier(text):
    return re.fullmatch(r"[A-Za-z0-9_-]{1,64}", text)


def require(condition, reason):
    if not condition:
        raise RefusedError(reason)
