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


class Frame(Protocol):
    def redraw(self, select: object = None) -> None: ...

    def ask(self, prompt: Prompt) -> None: ...


class Pane(Protocol):
    def rows(self, width: int, height: int) -> list[Row]: ...

    def keys(self, value: Any) -> list[Key]:
        """What is on offer while the cursor is on that value."""
        ...
