import json

from server.core.messages import Message, ToolCall

KEY = "sk-ant-api03-" + "Zq8xW3vB7nK1mJ5hG9fD2sA6pL4oI0uY" * 3


def user(text, **fields):
    return Message(role="user", text=text, **fields)


def reply(text, **fields):
    return Message(role="assistant", text=text, **fields)


def exchange(name, result, **arguments):
    """A call and its result."""
    call = ToolCall("c1", name, json.dumps(arguments))
    return [reply("", calls=(call,)), Message(role="tool", call_id="c1", text=result)]


async def record(log, session_id, *messages, parent=None):
    """Log a session. Plain strings take turns as the user's and the assistant's."""
    transcript = await log.create("system", [], session_id=session_id, parent=parent)
    for number, message in enumerate(messages):
        await transcript.append((user, reply)[number % 2](message) if isinstance(message, str) else message)
    return transcript


def chat_line(session_id, *texts):
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
    return json.dumps({"id": session_id, "messages": messages}, ensure_ascii=False) + "\n"
