"""Writes requests for OpenAI-compatible chat, as Ollama, llama.cpp, vLLM, OpenRouter and others speak it."""

import hashlib
import re

from ..core.messages import Message, ToolSpec
from ..core.ports import Request
from .chat_replies import ChatDraft, assistant_item
from .history import safe_content, safe_id
from .images import data_url
from .quirks import Quirk
from .wire import Json, Wire, cache_mark, to_json

_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_USER = b'{"role":"user"'


class ChatCompletions(Wire):
    path = "chat/completions"
    optional = ("stream_options", "ttl", "cache_control")
    draft = ChatDraft

    def parameters(self, request: Request, window: int) -> Json:
        parameters: Json = {"stream_options": {"include_usage": True}}
        if self.effort:
            parameters["reasoning_effort"] = self.effort
        if Quirk.CACHES_WHEN_ASKED in self.quirks:
            parameters |= cache_mark(request, self.declined)
        return parameters

    def tool(self, tool: ToolSpec) -> Json:
        function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        return {"type": "function", "function": function}

    def items(self, message: Message) -> list[Json]:
        if message.role == "assistant":
            return [assistant_item(message.content, message.calls)]
        text = safe_content(message)
        images = [{"type": "image_url", "image_url": {"url": data_url(image)}} for image in message.images]
        if message.role == "user":
            return [
                {"role": "user", "content": [*images, {"type": "text", "text": text}] if images else text}
            ]
        result = {"role": "tool", "tool_call_id": safe_id(message.call_id), "content": text}
        # Only a user's message can hold an image in this protocol.
        caption = {"type": "text", "text": "(This image is part of a tool result above, not from the user.)"}
        return [result, {"role": "user", "content": [*images, caption]}] if images else [result]

    def adapt(self, item: Json) -> Json:
        if item["role"] == "tool":
            return item | {"tool_call_id": self._call_id(item["tool_call_id"])}
        if item["role"] == "assistant" and Quirk.REASONING_FIELD in self.quirks:
            item = item | {"reasoning_content": item.get("reasoning_content", "")}
        calls = [call | {"id": self._call_id(call["id"])} for call in item.get("tool_calls", ())]
        if calls and Quirk.SIGNED_CALLS in self.quirks and "reasoning_details" not in item:
            calls[0].setdefault("extra_content", _NO_SIGNATURE)
        return item | {"tool_calls": calls} if calls else item

    def arrange(self, request: Request, encoded: list[bytes]) -> list[bytes]:
        """The images of tool results follow the last result, since nothing may come between results."""
        entries: list[bytes] = []
        images: list[bytes] = []
        for message, data in zip(request.messages, encoded, strict=True):
            if message.role != "tool":
                entries += images
                images = []
            elif message.images:
                data, found, shown = data.partition(b"," + _USER)
                images += [_USER + shown] if found else []
            entries.append(data)
        entries += images
        if Quirk.ALTERNATING_ROLES in self.quirks:
            entries = self._alternating(entries)
        system = [to_json({"role": "system", "content": request.system})] if request.system.strip() else []
        return system + entries

    def _alternating(self, entries: list[bytes]) -> list[bytes]:
        filler = to_json(self.adapt(assistant_item("Understood.", ())))
        filled = entries[:1]
        for entry in entries[1:]:
            if entry.startswith(_USER) and not filled[-1].startswith(b'{"role":"assistant"'):
                filled.append(filler)
            filled.append(entry)
        return filled

    def _call_id(self, call_id: str) -> str:
        if Quirk.SHORT_IDS not in self.quirks or re.fullmatch("[A-Za-z0-9]{9}", call_id):
            return call_id
        return hashlib.sha256(call_id.encode()).hexdigest()[:9]
