"""The few lines at the bottom that are redrawn: work in progress, the input and the status.

All that is finished is printed above them once, so the terminal's own scrollback holds the conversation.
"""

import asyncio
import signal
import sys
from collections import deque
from collections.abc import Callable
from typing import Self

from prompt_toolkit import ANSI, Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import Completer, DynamicCompleter
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import BufferControl, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.layout.menus import CompletionsMenu

Renderer = Callable[[int], str]
"""Gives text with colour codes, for a width."""


class ChatScreen:
    def __init__(self) -> None:
        self.lines: asyncio.Queue[str | None] = asyncio.Queue()
        """What the user sends. None asks to leave."""
        self.live: Renderer = lambda width: ""
        self.status = "Starting…"
        self.completer: Completer | None = None
        self.on_stop: Callable[[], object] = lambda: None
        self.input = Buffer(completer=DynamicCompleter(lambda: self.completer), complete_while_typing=True)
        self._waiting: deque[Renderer] = deque()
        self._shown_live = ""
        self._drawn = asyncio.Event()
        rows = [
            Window(FormattedTextControl(lambda: ANSI(self._shown_live)), dont_extend_height=True),
            Window(height=1, char="─", style="dim"),
            Window(
                BufferControl(self.input),
                get_line_prefix=lambda line, wrap: [("bold", "  " if line or wrap else "> ")],
                wrap_lines=True,
                dont_extend_height=True,
            ),
            CompletionsMenu(max_height=8),
            Window(
                FormattedTextControl(lambda: self.status),
                style="dim",
                wrap_lines=True,
                dont_extend_height=True,
            ),
        ]
        self._app: Application[None] = Application(
            Layout(HSplit(rows), focused_element=self.input),
            key_bindings=self._keys(),
            erase_when_done=True,
            min_redraw_interval=0.03,
            before_render=self._before_render,
            after_render=lambda _: self._drawn.set(),
        )
        # Escape also begins Alt-Enter and the arrow keys, whose other bytes follow at once.
        self._app.ttimeoutlen = self._app.timeoutlen = 0.05

    async def __aenter__(self) -> Self:
        if (owner := asyncio.current_task()) and sys.platform != "win32":
            for number in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, owner.cancel)
        self._running = asyncio.create_task(self._app.run_async(set_exception_handler=False))
        self._running.add_done_callback(self._ended)
        await self._drawn.wait()
        return self

    async def __aexit__(self, *_: object) -> None:
        if not self._running.done():
            self._app.exit()
        await self._running
        self._print_waiting()

    @property
    def height(self) -> int:
        return self._app.output.get_size().rows

    def print(self, renderer: Renderer) -> None:
        """Add to the scrollback. Any thread may call it."""
        self._waiting.append(renderer)
        self.redraw()

    def redraw(self) -> None:
        self._app.invalidate()

    def _ended(self, _: object) -> None:
        self._drawn.set()
        self.lines.put_nowait(None)

    def _before_render(self, _: object) -> None:
        self._shown_live = self.live(self._app.output.get_size().columns).removesuffix("\n")
        if self._waiting:
            self._app.renderer.erase()
            self._print_waiting()

    def _print_waiting(self) -> None:
        output = self._app.output
        while self._waiting:
            output.write_raw(self._waiting.popleft()(output.get_size().columns))
        output.flush()

    def _keys(self) -> KeyBindings:
        keys, buffer = KeyBindings(), self.input

        @keys.add("enter")
        def send(event: KeyPressEvent) -> None:
            if buffer.complete_state and buffer.complete_state.current_completion:
                buffer.insert_text(" ")
            elif buffer.document.text_before_cursor.endswith("\\"):
                buffer.delete_before_cursor()
                buffer.insert_text("\n")
            elif buffer.text.strip():
                self.lines.put_nowait(buffer.text)
                buffer.reset()

        @keys.add("escape")
        def stop(event: KeyPressEvent) -> None:
            if buffer.complete_state:
                buffer.cancel_completion()
            else:
                self.on_stop()

        @keys.add("c-c")
        @keys.add("<sigint>")
        def clear_or_stop(event: KeyPressEvent) -> None:
            if buffer.text:
                buffer.reset(append_to_history=True)
            else:
                self.on_stop()

        keys.add("escape", "enter")(lambda _: buffer.insert_text("\n"))
        keys.add("c-d", filter=Condition(lambda: not buffer.text))(lambda _: self.lines.put_nowait(None))
        keys.add("c-z")(lambda event: event.app.suspend_to_background())
        return keys
