"""One line of a trajectory file. It is measured as messages, but written back from its own entries."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from ...core.errors import NightdeskError
from ...core.json_lines import parse_line
from ...core.messages import Message
from ..chat_form import Chat, from_chat
from . import sharegpt

_REASONING_FIELDS = ("reasoning_content", "reasoning")


class BadRunError(NightdeskError):
    """One run cannot be used. The others are not affected."""


@dataclass(frozen=True)
class RecordedRun:
    record: dict[str, Any]
    key: str
    """`messages` in OpenAI's chat form, `conversations` in ShareGPT's."""

    @classmethod
    def parse(cls, line: bytes) -> "RecordedRun":
        try:
            record = parse_line(line)
        except NightdeskError as error:
            raise BadRunError(str(error)) from error
        for key in ("messages", "conversations"):
            if isinstance(record, dict) and isinstance(record.get(key), list) and record[key]:
                return cls(record, key)
        raise BadRunError('It is not an object with a list of "messages" or "conversations".')

    @property
    def entries(self) -> list[Chat]:
        entries: list[Chat] = self.record[self.key]
        return entries

    @property
    def preamble(self) -> str:
        """What a chat template reads from beside the messages."""
        parts = filter(None, map(self.record.get, ("system", "tools")))
        return "".join(part if isinstance(part, str) else dumps(part) for part in parts)

    def messages(self) -> list[Message | str]:
        """Read each entry as a message. A system prompt is given as its text."""
        found = []
        for number, entry in enumerate(self.entries, 1):
            try:
                found.append(self.read(entry))
            except NightdeskError as error:
                raise BadRunError(str(error).replace("essage 1", f"essage {number}", 1)) from error
        return found

    def read(self, entry: Chat) -> Message | str:
        if not isinstance(entry, dict):
            raise NightdeskError("Message 1 is not an object.")
        return _read_chat(entry if self.key == "messages" else sharegpt.as_chat(entry))

    def user_entry(self, text: str) -> Chat:
        """Build a user's entry in the run's own form: chat, or ShareGPT with `user` or `human`."""
        if self.key == "messages" or "from" not in self.entries[0]:
            return {"role": "user", "content": text}
        says_user = any(entry.get("from") == "user" for entry in self.entries)
        return {"from": "user" if says_user else "human", "value": text}

    def with_shorter_result(self, entry: Chat, cut: Callable[[str], str]) -> Chat:
        if "value" in entry and self.key != "messages":
            return entry | {"value": sharegpt.shorten(entry["value"], cut)}
        return entry | {"content": _shorten_content(entry.get("content"), cut)}

    def line(self, entries: list[Chat]) -> bytes:
        return encode(self.record | {self.key: entries})


def dumps(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def encode(record: dict[str, Any]) -> bytes:
    """Encode a record as JSON. A lone surrogate goes out as the escape that it came in as."""
    return dumps(record).encode(errors="backslashreplace")


def _read_chat(entry: Chat) -> Message | str:
    """`from_chat` mends a history, whose faults must show here, so it is given one entry at a time."""
    if str(entry.get("role")).strip().lower() in ("tool", "function"):
        _, read = from_chat([{"role": "user", "content": entry.get("content")}])
        return replace(
            read[0] if read else Message(role="tool"),
            role="tool",
            call_id=str(entry.get("tool_call_id") or ""),
        )
    system, read = from_chat([entry])
    if not read:
        is_reply = str(entry.get("role")).strip().lower() == "assistant"
        read = [Message(role="assistant")] if is_reply else []
    if not read:
        return system
    if read[0].role == "user":
        return read[0]
    ids = [str(call.get("id") or "") for call in entry.get("tool_calls") or [{}]]
    calls = tuple(replace(call, id=given) for call, given in zip(read[0].calls, ids, strict=False))
    reasoning = next((entry[name] for name in _REASONING_FIELDS if isinstance(entry.get(name), str)), "")
    return replace(read[0], calls=calls, appended=reasoning)


def _shorten_content(content: Any, cut: Callable[[str], str]) -> Any:
    if isinstance(content, list) and all(isinstance(part, dict) and "type" in part for part in content):
        return [p | {"text": cut(p["text"])} if isinstance(p.get("text"), str) else p for p in content]
    return sharegpt.shorten_value(content, cut)
