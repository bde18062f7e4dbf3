"""What the panel asks of each of its panes, and what they may ask of it."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, Protocol

from talos.tui.panel.keys import Key
from talos.tui.panel.rows import Row


class Prompt(NamedTuple):
    """Text to be typed at the foot of the panel. It stays there until `save` succeeds."""

    title: str
    save: Callable[[str], Awaitable[object]]
    text: str = ""
    placeholder: str = ""
    verb: str = "save"


class Shown(NamedTuple):
    """Text under a pane's rows."""

    title: str
    text: str
    latest_last: bool = False
    """It opens at its end."""


class Frame(Protocol):
    def redraw(self, select: object = None) -> None: ...

    def ask(self, prompt: Prompt) -> None: ...


class Pane(Protocol):
    invitation: str
    """What the pane's key is for, shown after that key while the focus is elsewhere."""

    def home(self) -> object:
        """The value that the cursor starts at, if there is one."""
        return None

    def rows(self, width: int, height: int) -> list[Row]: ...

    def text(self, value: Any) -> Shown | None:
        """What to show while the cursor is on that value, or on `home` while the focus is elsewhere."""
        return None

    def keys(self, value: Any) -> list[Key]:
        """What is on offer while the cursor is on that value."""
        ...
