import json

from server.core.messages import Message, ToolSpec
from server.core.ports import Request

READ_FILE = ToolSpec(
    "read_file",
    "Read a file.",
    {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
)
READ = ("read_file", {"path": "a"})


class Talk:
    """A conversation that answers every call."""

    def __init__(self, *messages, system="Be brief."):
        self.messages = [*messages] or [user("Hello")]
        self.system = system
        self.events = []

    async def step(self, model, tools=(READ_FILE,), result="contents"):
        reply = await model.complete(
            Request(self.system, tools, self.messages, "session"), self.events.append
        )
        self.messages.append(reply.message)
        self.messages += [Message(role="tool", call_id=call.id, text=result) for call in reply.message.calls]
        return reply

    def emitted(self, kind):
        return [event for event in self.events if isinstance(event, kind)]


def user(text, **fields):
    return Message(role="user", text=text, **fields)


def sse(*events):
    return b"".join(b"data: %b\r\n\r\n" % json.dumps(event).encode() for event in events)


def chat_stream(*deltas, finish="stop"):
    choices = [*({"delta": delta} for delta in deltas), {"finish_reason": finish}]
    return sse(*({"choices": [choice]} for choice in choices))
