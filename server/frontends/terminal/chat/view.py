"""Shows a conversation's events on the screen."""

import time
from typing import Literal

from ....core import events
from ....core.text import clip, one_line
from ....operations.sessions import ShownSession
from ..terminal import result_lines
from .rendering import diff, markdown, plain, split_finished
from .screen import ChatScreen, Renderer

_LIVE_CHARACTERS, _OUTPUT_LINES, _DIFF_CHARACTERS, _REPLAYED = 2_000, 4, 3_000, 40
_STYLES: dict[type, str] = {
    events.Failure: "red",
    events.Notice: "yellow",
    events.Retry: "yellow",
    events.SkillCommitted: "magenta",
    events.TurnEnd: "bold",
}
Section = Literal["text", "other"]


class View:
    def __init__(self, screen: ChatScreen) -> None:
        self._screen = screen
        self.choices = ""
        """The answers to the question that is open, if one is."""
        self.activity, self.since = "", 0.0
        self.approved: set[str] = set()
        """The diffs that were shown in a question, and so are not shown again."""
        self._stream: events.Text | events.Reasoning | None = None
        """The block that is being written. Its `text` is the part that is not printed yet."""
        self._printed: set[str] = set()
        self._calls: dict[tuple[str, str], events.ToolStart] = {}
        self._output = ""
        self._section: Section = "other"
        screen.live = self._live

    def show(self, event: events.Event, words: str) -> None:
        """`words` describe an event that is neither text nor a tool call."""
        match event:
            case events.Text() | events.Reasoning() if not event.subagent:
                if not self._stream or self._stream.block != event.block:
                    self._end_stream()
                    self._stream = type(event)(text="", block=event.block)
                self._stream.text += event.text
            case events.Retry():
                if self._stream and self._stream.block in event.void:
                    self._stream = None
                words += "\nThe reply above was cut off, and starts again." * bool(
                    self._printed & {*event.void}
                )
            case events.ToolStart():
                self._end_stream()
                self._calls[event.subagent, event.call_id], self._output = event, ""
            case events.ToolOutput():
                self._output = (self._output + event.text)[-_LIVE_CHARACTERS:]
            case events.ToolEnd() if start := self._calls.pop((event.subagent, event.call_id), None):
                self._tool(start, event)
            case events.Steered():
                words = "It reads this before its next step."
            case events.Progress():
                self.activity = event.message
            case events.TurnEnd():
                self._end_stream()
                self._calls.clear()
                self._printed.clear()
                self.approved.clear()
        if words:
            self.print(plain(words, _STYLES.get(type(event), "dim")))
        self._screen.redraw()

    def print(self, renderer: Renderer, section: Section = "other") -> None:
        """A blank line sets prose apart from what is around it."""
        if "text" in (section, self._section):
            self._screen.print(lambda _: "\n")
        self._section = section
        self._screen.print(renderer)

    def typed(self, text: str) -> None:
        self.print(plain("> " + text.strip().replace("\n", "\n  "), "bold"), "text")

    def replay(self, session: ShownSession) -> None:
        if left_out := len(session.messages[:-_REPLAYED]):
            whole = f"nightdesk sessions show {session.session_id}"
            self.print(plain(f"{left_out:,} earlier messages: {whole}", "dim"))
        for message in session.messages[-_REPLAYED:]:
            if message.role == "user":
                self.typed(message.text)
            elif message.role == "assistant" and message.text.strip():
                self.print(markdown(message.text), "text")
            for call in message.calls:
                self.print(plain(_title(call), "cyan"))

    def _tool(self, start: events.ToolStart, end: events.ToolEnd) -> None:
        self._output, failed = "", end.outcome != "ok"
        self.print(plain(_title(start) + f" ({end.outcome})" * failed, "red" if failed else "cyan"))
        for line in result_lines(end, is_command=start.kind == "execute"):
            self.print(plain(f"  │ {line}", "dim"))
        if end.diff and not any(end.diff in shown for shown in self.approved):
            self.print(diff(clip(end.diff, _DIFF_CHARACTERS)))

    def _end_stream(self) -> None:
        if self._stream:
            self._print_stream(self._stream, self._stream.text)
        self._stream = None

    def _print_stream(self, stream: events.Text | events.Reasoning, text: str) -> None:
        if text.strip():
            self._printed.add(stream.block)
            self.print(_prose(stream, text), "text")

    def _live(self, width: int) -> str:
        """Called once a frame, which is also when finished paragraphs move to the scrollback."""
        parts = []
        if stream := self._stream:
            finished, stream.text = split_finished(stream.text)
            self._print_stream(stream, finished)
            is_long = len(stream.text) > _LIVE_CHARACTERS
            parts += [
                plain(""),
                plain(stream.text[-_LIVE_CHARACTERS:]) if is_long else _prose(stream, stream.text),
            ]
        if self.choices:
            parts.append(plain(self.choices, "yellow"))
        elif self.activity:
            output = self._output.replace("\r", "\n").strip().splitlines()[-_OUTPUT_LINES:]
            parts += [plain(_title(call), "cyan") for call in self._calls.values()]
            parts += [plain(one_line(f"│ {line}", width), "dim") for line in output]
            parts.append(plain(f"{self.activity} {time.monotonic() - self.since:.0f} s · Esc stops", "dim"))
        lines = "".join(part(width) for part in parts).split("\n")
        return "\n".join(lines[-max(4, self._screen.height - 8) :])


def _prose(stream: events.Text | events.Reasoning, text: str) -> Renderer:
    return markdown(text) if isinstance(stream, events.Text) else plain(text.strip(), "dim italic")


def _title(call: events.ToolStart) -> str:
    return f"{'    ' if call.subagent else ''}● {call.label} {call.title}"
