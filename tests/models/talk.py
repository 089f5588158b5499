import base64
import io
import json

import PIL.Image

from server.core.events import Notice
from server.core.messages import Image, Message, ToolCall, ToolSpec
from server.core.ports import Request

READ_FILE = ToolSpec(
    "read_file",
    "Read a file.",
    {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
)
READ = ("read_file", {"path": "a"})


class Talk:
    """A conversation that answers every call."""

    def __init__(self, *messages, system="Be brief.", may_pause=False):
        self.messages = [*messages] or [user("Hello")]
        self.system, self.may_pause = system, may_pause
        self.events = []

    async def step(self, model, tools=(READ_FILE,), result="contents"):
        reply = await model.complete(
            Request(self.system, tools, self.messages, "session", self.may_pause), self.events.append
        )
        self.messages.append(reply.message)
        self.messages += [Message(role="tool", call_id=call.id, text=result) for call in reply.message.calls]
        return reply

    def emitted(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def notices(self):
        return [event.message for event in self.emitted(Notice)]


async def turn_with_a_tool(model):
    """A turn of a real model. Replies are sampled, and a small model often answers without the tool."""
    for _ in range(10):
        talk, replies = await _turn(model)
        if replies[0].message.calls and not replies[-1].message.calls:
            break
    return talk, replies


async def _turn(model):
    # A small model is likelier to call a tool once it has seen that done.
    talk = Talk(
        user("Read the file a.txt."),
        Message(role="assistant", calls=(ToolCall("call_1", "read_file", '{"path": "a.txt"}'),)),
        Message(role="tool", call_id="call_1", text="The door is red."),
        Message(role="assistant", text="The door is red."),
        user("Read the file b.txt."),
    )
    replies = []
    while len(replies) < 4 and (not replies or replies[-1].message.calls):
        replies.append(await talk.step(model, result="The roof is green."))
    return talk, replies


def png(width=2, height=2, picture=None):
    (picture or PIL.Image.new("RGB", (width, height), "red")).save(
        saved := io.BytesIO(), "PNG", compress_level=1
    )
    return Image(media_type="image/png", data=base64.b64encode(saved.getvalue()).decode())


def user(text, **fields):
    return Message(role="user", text=text, **fields)


def sse(*events):
    return b"".join(b"data: %b\r\n\r\n" % json.dumps(event).encode() for event in events)


def chat_stream(*deltas, finish="stop"):
    choices = [*({"delta": delta} for delta in deltas), {"finish_reason": finish}]
    return sse(*({"choices": [choice]} for choice in choices))
