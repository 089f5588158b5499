"""Nightdesk's events and questions, in ACP's terms."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from acp import schema

from ...core import events
from ...core.ports import Approval
from ...core.text import fenced, printable
from ...operations.sessions import ShownSession

_KINDS: dict[str, Any] = {"skill": "read", "learn": "think", "delegate": "think"}
_MARKUP = re.compile(r"[\\`*\[<]")
_OUTPUT_CHARACTERS = 4_000


class Updates:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._output: dict[str, str] = {}
        """Of each call that is under way. An update replaces a call's content, so all of it is sent."""

    def of(self, event: events.Event, words: str = "") -> Iterator[Any]:
        match event:
            case events.Text() if not event.subagent:
                yield message(event.text)
            case events.Reasoning() if not event.subagent:
                yield schema.AgentThoughtChunk(content=schema.TextContentBlock(text=event.text))
            case events.Briefed():
                content = [_text(event.text)]
                call_id = f"briefing-{os.urandom(6).hex()}"
                yield schema.ToolCallStart(
                    tool_call_id=call_id,
                    title=event.summary,
                    kind="read",
                    status="completed",
                    content=content,
                )
            case events.ToolStart():
                yield schema.ToolCallStart(
                    tool_call_id=event.call_id,
                    title=f"{event.label} {event.title}".strip(),
                    kind=_KINDS.get(event.kind, event.kind),
                    status="in_progress",
                    locations=self._locations(event.locations),
                )
            case events.ToolOutput():
                output = (self._output.get(event.call_id, "") + event.text)[-_OUTPUT_CHARACTERS:]
                self._output[event.call_id] = output
                yield schema.ToolCallProgress(tool_call_id=event.call_id, content=[_text(output)])
            case events.ToolEnd():
                self._output.pop(event.call_id, None)
                locations = self._locations(event.locations)
                hunks = _hunks(locations[0].path, event.diff) if locations else []
                yield schema.ToolCallProgress(
                    tool_call_id=event.call_id,
                    status="completed" if event.outcome == "ok" else "failed",
                    content=[*hunks, _text(event.result)],
                    locations=locations,
                )
            case events.Spent() if event.context_tokens and not event.subagent:
                used, size = event.context_tokens, event.context_window
                yield schema.UsageUpdate(used=used, size=size)
            case events.Retry() if event.void:  # ACP cannot take text back.
                yield note(f"{words}\nThe reply above was cut off, and starts again.")
            case _ if words:
                yield note(words)

    def replay(self, session: ShownSession) -> Iterator[Any]:
        for shown in session.messages:
            if shown.role == "user":
                yield schema.UserMessageChunk(content=schema.TextContentBlock(text=shown.text or "[image]"))
            elif shown.role == "tool":
                yield from self.of(
                    events.ToolEnd(call_id=shown.call_id, outcome=shown.outcome, result=shown.text)
                )
            elif shown.text:
                yield message(shown.text)
            for call in shown.calls:
                yield from self.of(call)

    def question(self, request: Approval, call_id: str) -> schema.ToolCallUpdate:
        """The call that asks, with all that a yes would allow."""
        content: list[Any] = [_diff(f.path, f.after, f.before) for f in request.files]
        if request.after is not None:
            content = [_diff(request.subject, request.after, request.before or None)]
        if not content:
            content = [_text("\n".join(dict.fromkeys(filter(None, (request.subject, request.detail)))))]
        kind: Any = {"edit": "edit", "command": "execute", "read": "read", "fetch": "fetch"}.get(
            request.kind, "other"
        )
        return schema.ToolCallUpdate(
            tool_call_id=call_id, title=printable(request.title), kind=kind, status="pending", content=content
        )

    def _locations(self, locations: tuple[events.FileLocation, ...]) -> list[schema.ToolCallLocation] | None:
        return [
            schema.ToolCallLocation(path=str(self._root / each.path), line=each.line or None)
            for each in locations
        ] or None


def message(text: str) -> schema.AgentMessageChunk:
    return schema.AgentMessageChunk(content=schema.TextContentBlock(text=text))


def note(text: str) -> schema.AgentMessageChunk:
    """Nightdesk's own words, set apart from the model's. They stay text in the client's Markdown."""
    lines = _MARKUP.sub(r"\\\g<0>", printable(text)).split("\n")
    return message("\n\n" + "  \n".join(f"> {line}" for line in lines) + "\n\n")


def options(request: Approval) -> list[schema.PermissionOption]:
    always = schema.PermissionOption(
        option_id="always", name=f"Always allow {printable(request.always)}", kind="allow_always"
    )
    return [
        schema.PermissionOption(option_id="once", name="Allow once", kind="allow_once"),
        *([always] if request.always else []),
        schema.PermissionOption(option_id="reject", name="Reject", kind="reject_once"),
    ]


def commands(described: Mapping[str, tuple[str, str]]) -> schema.AvailableCommandsUpdate:
    """`described` has each name's hint and description."""
    listed = [
        schema.AvailableCommand.model_validate(
            {"name": name, "description": description, "input": {"hint": hint} if hint else None}
        )
        for name, (hint, description) in described.items()
    ]
    return schema.AvailableCommandsUpdate(available_commands=listed)


def _diff(path: str, after: str, before: str | None) -> schema.FileEditToolCallContent:
    return schema.FileEditToolCallContent(path=path, old_text=before, new_text=after)


def _text(text: str) -> Any:
    return schema.ContentToolCallContent(content=schema.TextContentBlock(text=fenced(printable(text))))


def _hunks(path: str, diff: str) -> list[schema.FileEditToolCallContent]:
    """ACP has no unified diffs, only an old and a new text."""

    def side(hunk: str, marks: str) -> str:
        return "".join(f"{line[1:]}\n" for line in hunk.split("\n") if line.startswith((" ", marks)))

    hunks = re.split(r"(?m)^@@ .*\n", diff)[1:]
    return [_diff(path, side(hunk, "+"), side(hunk, "-") or None) for hunk in hunks]
