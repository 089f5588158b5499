"""Runs a command on a pseudo-terminal, and shows what a terminal would."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from contextlib import suppress

import pyte

from .commands import NIGHTDESK


class PseudoTerminal:
    def __init__(self, folder, *arguments, env, columns=80, rows=24):
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
        self.screen = pyte.HistoryScreen(columns, rows, history=10_000)
        self.screen.write_process_input = self.press
        self._stream = pyte.ByteStream(self.screen)
        self.raw = b""
        streams = {"stdin": slave, "stdout": slave, "stderr": slave}
        env = os.environ | {"TERM": "xterm-256color"} | env
        self.process = subprocess.Popen([NIGHTDESK, *arguments], cwd=folder, env=env, **streams)
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._master)

    @property
    def text(self):
        """The scrollback and the screen."""
        columns = range(self.screen.columns)
        above = ["".join(line[x].data for x in columns) for line in self.screen.history.top]
        return "\n".join(line.rstrip() for line in [*above, *self.screen.display]).rstrip()

    def press(self, keys):
        os.write(self._master, keys.encode())

    def send(self, line, then):
        self.press(f"{line}\r")
        self.wait(then)

    def wait(self, wanted, seconds=60):
        """Until a text is shown, or a function is true."""
        deadline = time.monotonic() + seconds
        while not (wanted() if callable(wanted) else wanted in self.text):
            assert time.monotonic() < deadline, f"{wanted!r} did not come:\n{self.text}"
            self._read()

    def wait_until_idle(self):
        """The screen must be whole, down to the input line, and show no work."""
        self.wait(lambda: "──\n>\n" in self.text and "Esc stops" not in self.text)

    def leave(self):
        self.press("\x04")
        self.wait(lambda: self.process.poll() is not None)
        self._read()
        assert self.process.returncode == 0, self.text

    def _read(self):
        if select.select([self._master], [], [], 0.02)[0]:
            with suppress(OSError):  # Linux says so when the other end has closed.
                self.raw += (data := os.read(self._master, 65_536))
                self._stream.feed(data)
