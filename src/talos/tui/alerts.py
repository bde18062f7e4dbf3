"""Calls the user back when the agent has finished or needs an answer."""

import os
from time import monotonic

from talos.documents.display import one_line

AWAY_SECONDS = 10
# Others show nothing for this code, or read it as something else.
NOTIFYING = ("iterm", "wezterm", "ghostty", "kitty", "foot")


class Alerts:
    def __init__(self) -> None:
        self.focused: bool | None = None
        """Whether the terminal's window has the focus. None until it says, which some never do."""
        self._last_key = monotonic()

    def key_pressed(self) -> None:
        self._last_key = monotonic()

    def codes(self, text: str) -> str:
        """What to write to the terminal: nothing while the user is evidently there."""
        if self.focused or (self.focused is None and monotonic() - self._last_key < AWAY_SECONDS):
            return ""
        terminal = f"{os.environ.get('TERM_PROGRAM')} {os.environ.get('TERM')}".lower()
        if any(name in terminal for name in NOTIFYING):
            return f"\x1b]9;talos: {one_line(text[:400])[:120]}\x07\x07"
        return "\x07"
