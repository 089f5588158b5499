"""`$/progress` for a long command. Cancelling the progress cancels the command."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from lsprotocol import types

from ...core.events import Event, Progress, Retry, ToolStart
from .connection import Connection

_current: ContextVar["WorkProgress | None"] = ContextVar("progress", default=None)


class WorkProgress:
    def __init__(self, connection: Connection, title: str, token: types.ProgressToken | None) -> None:
        self._progress, self._title = connection.progress, title
        self._token = os.urandom(8).hex() if token is None else token
        self._task = asyncio.current_task()
        self._begun = self._ended = False
        window = connection.client_capabilities.window
        if token is not None:
            self._begin()
        elif window and window.work_done_progress:
            # Not awaited: the work must not wait for the editor.
            params = types.WorkDoneProgressCreateParams(token=self._token)
            connection.send_request(types.WINDOW_WORK_DONE_PROGRESS_CREATE, params).add_done_callback(
                lambda answer: self._begin() if not answer.cancelled() and not answer.exception() else None
            )

    def say(self, message: str, fraction: float | None = None) -> None:
        if self._begun and not self._ended:
            percentage = None if fraction is None else round(100 * min(1, max(0, fraction)))
            self._progress.report(
                self._token, types.WorkDoneProgressReport(message=message, percentage=percentage)
            )

    def end(self) -> None:
        self._ended = True
        if self._begun:
            self._progress.end(self._token, types.WorkDoneProgressEnd())
            self._progress.tokens.pop(self._token, None)

    def _begin(self) -> None:
        self._progress.begin(self._token, types.WorkDoneProgressBegin(title=self._title, cancellable=True))
        self._progress.tokens[self._token].add_done_callback(lambda _: self._task and self._task.cancel())
        self._begun = True
        if self._ended:
            self.end()


@contextmanager
def showing_progress(connection: Connection, title: str, token: types.ProgressToken | None) -> Iterator[None]:
    progress = WorkProgress(connection, title, token)
    _current.set(progress)
    try:
        yield
    finally:
        progress.end()


def report(event: Event) -> None:
    """Show an event in the progress of the command that it comes from, if there is one."""
    if progress := _current.get():
        match event:
            case ToolStart():
                progress.say(f"{event.name} {event.title}")
            case Retry():
                progress.say(f"Retrying in {event.wait_seconds:.0f} s: {event.reason}")
            case Progress():
                progress.say(event.message, event.fraction)
