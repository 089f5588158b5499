"""ShareGPT: turns of `from` and `value`, with calls and results in tags or in turns of their own."""

from collections.abc import Iterator, Sequence

from ..chat_form import Chat, as_text
from .entries import decoded

_ROLES = dict.fromkeys(("gpt", "chatgpt", "bing", "bard"), "assistant") | dict.fromkeys(
    ("observation", "function_response"), "tool"
)


def as_chat(turns: Sequence[Chat]) -> Iterator[Chat]:
    """Convert turns to chat form. What is no such turn is passed on as it is."""
    for turn in turns:
        if not isinstance(turn, dict) or "from" not in turn:
            yield turn
            continue
        speaker, text = as_text(turn["from"]).strip().lower(), as_text(turn.get("value"))
        role = _ROLES.get(speaker, speaker)
        if role == "function_call":
            role, text = "assistant", f"<tool_call>{text}</tool_call>"
        if role == "assistant":
            rest, calls = _take(text, "tool_call")
            if text.lstrip().startswith("<think>"):
                rest = rest.partition("</think>")[2] or rest
            yield {"role": role, "content": rest.strip(), "tool_calls": calls}
        elif role != "system" and text.lstrip().startswith("<tool_response>"):
            rest, results = _take(text, "tool_response")
            yield from (
                {"role": "tool", "name": r.get("name"), "content": r.get("content", r)} for r in results
            )
            if rest.strip():
                yield {"role": "tool", "content": rest.strip()}
        else:
            yield {"role": role, "content": text}


def _take(text: str, tag: str) -> tuple[str, list[Chat]]:
    """Take the JSON objects in such tags out of the text."""
    rest, *parts = text.split(f"<{tag}>")
    kept, found = [rest], []
    for part in parts:
        body, _, after = part.partition(f"</{tag}>")
        if value := decoded(body):
            found.append(value)
        kept.append(after if value else f"<{tag}>{part}")
    return "".join(kept), found
