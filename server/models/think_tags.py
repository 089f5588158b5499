"""Separates reasoning from the answer where a server leaves it in the text, between `<think>` tags."""

import re
from collections.abc import Callable
from typing import Literal

_OPEN, _CLOSE = "<think>", "</think>"
_LONE_CLOSE = re.compile(r"(?:^|(?<=[.!?]))</think>\s*", re.MULTILINE)


class ThinkTags:
    """Routes streamed text. Only a tag that opens the reply counts, so an answer can still speak of them."""

    def __init__(self, say: Callable[[str], None], think: Callable[[str], None]) -> None:
        self._say, self._think = say, think
        self._place: Literal["start", "inside", "after", "answer"] = "start"
        self._held = ""

    def feed(self, text: str) -> None:
        text, self._held = self._held + text, ""
        if self._place == "start":
            if text.lstrip().startswith(_OPEN):
                self._place, text = "inside", text.lstrip().removeprefix(_OPEN)
            elif _OPEN.startswith(text.lstrip()):
                self._held = text
            else:
                self._place = "answer"
        if self._place == "inside":
            thought, closed, text = text.partition(_CLOSE)
            if closed:
                self._place = "after"
            elif "<" in thought and _CLOSE.startswith(tail := thought[thought.rindex("<") :]):
                thought, self._held = thought.removesuffix(tail), tail
            self._think(thought)
        if self._place == "after" and (text := text.lstrip()):
            self._place = "answer"
        if self._place == "answer":
            self._say(text)

    def end(self) -> None:
        (self._think if self._place == "inside" else self._say)(self._held)
        self._held = ""


def after_unopened_thinking(text: str) -> str:
    """Some chat templates open the tag themselves, so that the reply holds only the closing one."""
    close = _LONE_CLOSE.search(text)
    if not close or _OPEN in text[: close.start()] or text.count("```", 0, close.start()) % 2:
        return text
    return text[close.end() :]
