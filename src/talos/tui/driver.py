"""Textual's terminal driver, changed to sleep while idle, to outlive its terminal and to name its window."""

import asyncio
import io
import os
import signal
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from textual.app import App
from textual.constants import ESCAPE_DELAY
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from talos.documents.display import one_line
from talos.tui.keyboard import Keyboard

SAVE_TITLE = "\x1b[22;2t"
# The title is emptied first, for the terminals that cannot save one.
RESTORE_TITLE = "\x1b]2;\x1b\\\x1b[23;2t"


class Output(io.TextIOWrapper):
    """Writing to a closed terminal would end Textual's writer thread, and the app would then hang on its queue."""

    def write(self, text: str) -> int:
        with suppress(OSError):
            super().write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(OSError):
            super().flush()


class TerminalDriver(LinuxDriver):
    """Input is read on the event loop. Textual's own thread polls ten times a second, and spins at end of file."""

    def __init__(self, modes: list[Any], app: App[Any], **options: Any) -> None:
        """`modes` are the terminal's from before the launch, which an editor or the shell gets back."""
        super().__init__(app, **options)
        self._modes, self._title = modes, f"talos: {one_line(Path.cwd().name)}"
        self._file = Output(open(2, "wb", closefd=False), encoding="utf-8", errors="replace")  # noqa: SIM115
        self._keyboard = Keyboard()
        self._silence: asyncio.TimerHandle | None = None
        for number in (signal.SIGHUP, signal.SIGTERM):
            self._loop.add_signal_handler(number, app.exit, None, 128 + number)

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        self.write(f"{SAVE_TITLE}\x1b]2;{self._title}\x1b\\")
        self.attrs_before = self._modes
        self._loop.add_reader(self.fileno, self._read)

    def stop_application_mode(self) -> None:
        self.write(RESTORE_TITLE)
        super().stop_application_mode()

    def disable_input(self) -> None:
        self._loop.remove_reader(self.fileno)
        super().disable_input()

    def run_input_thread(self) -> None:
        pass

    def send_message(self, message: Message) -> None:
        self._app.post_message(message)

    def _read(self) -> None:
        data = b""
        with suppress(OSError):
            data = os.read(self.fileno, 1 << 16)
        if not data:
            self._loop.remove_reader(self.fileno)
            self._app.exit(return_code=128 + signal.SIGHUP)
            return
        self._deliver(self._keyboard.feed(data))
        if self._silence:
            self._silence.cancel()
        self._silence = self._loop.call_later(ESCAPE_DELAY, self._deliver, self._keyboard.pause())

    def _deliver(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self.process_message(message)
