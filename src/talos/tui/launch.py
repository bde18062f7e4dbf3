"""Opens the terminal app as quickly as it can be done, and says how to come back once it closes."""

import gc
import os
import sys
import termios
from contextlib import suppress
from functools import partial
from typing import Any

SWITCH_SECONDS = 0.0005
"""How long a busy thread, such as one that imports, keeps the screen waiting. A key has to wait several times."""


def run(options: dict[str, Any], prompt: str, attach: list[str]) -> int:
    """`options` are those of `Chat.open`. Returns the exit code."""
    sys.setswitchinterval(SWITCH_SECONDS)
    terminal = sys.stdin.fileno()
    modes = termios.tcgetattr(terminal)
    _hold_keys(terminal)
    try:
        from talos.tui.app import Talos
        from talos.tui.driver import TerminalDriver

        app = Talos(options, prompt, attach, started=_collect_again)
        app.driver_class = partial(TerminalDriver, modes)  # type: ignore[assignment]
        app.run()
    finally:
        with suppress(termios.error):
            termios.tcsetattr(terminal, termios.TCSANOW, modes)
    chat = app.main.connection.chat
    if chat and chat.id is not None:
        with suppress(OSError):
            os.write(2, f"To go on with this chat: talos --resume {chat.id}\n".encode())
    return app.return_code or 0


def _hold_keys(terminal: int) -> None:
    """Keys typed while Textual loads wait as they were typed: not echoed, and Enter not turned into Ctrl+J."""
    modes = termios.tcgetattr(terminal)
    modes[0] &= ~termios.ICRNL
    modes[3] &= ~(termios.ECHO | termios.ICANON)
    termios.tcsetattr(terminal, termios.TCSANOW, modes)


def _collect_again() -> None:
    """The collector has been off since `main` began, and need never look at what starting up made."""
    gc.freeze()
    gc.enable()
