"""What the user can do, written once: an action's key, slash command, palette row and help line all come from it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeVar, cast

if TYPE_CHECKING:
    from pathlib import Path

    from textual.app import App
    from textual.dom import DOMNode
    from textual.screen import Screen

    from talos.agent.chat import Chat
    from talos.core.events import Level
    from talos.tui.activity import Activity
    from talos.tui.composer.composer import Composer
    from talos.tui.panel.panel import Panel
    from talos.tui.registry import Registry
    from talos.tui.transcript.view import Transcript

Group = Literal["Context", "Chats", "Model", "Files", "Knowledge", "Message", "Transcript", "App", "Custom"]
Result = TypeVar("Result")


class Host(Protocol):
    """What an action, a pane or a screen may ask of the app."""

    @property
    def app(self) -> App[Any]: ...

    @property
    def chat(self) -> Chat: ...

    @property
    def transcript(self) -> Transcript: ...

    @property
    def panel(self) -> Panel: ...

    @property
    def composer(self) -> Composer: ...

    @property
    def activity(self) -> Activity: ...

    @property
    def registry(self) -> Registry: ...

    @property
    def ready(self) -> bool:
        """Whether there is a chat: not at the very start, nor while the settings are broken."""

    @property
    def asking(self) -> bool:
        """Whether an approval is waiting for its answer."""

    async def request_left(self) -> None:
        """Wait a moment, so that the request which was just set off leaves before anything is drawn."""

    async def connect(self) -> Chat:
        """Wait for the chat, trying again to open it if that has failed."""

    def say(self, text: str, level: Level = "info") -> None:
        """Put a remark in the transcript."""

    def flash(self, text: str) -> None:
        """Confirm something small in the status line, for a few seconds."""

    def alert(self, text: str) -> None:
        """Ring and notify, if the user seems to be away."""

    def perform(self, name: str, argument: str = "") -> None:
        """Start an action, as its key would."""

    async def carry_out(self, action: Action, argument: str = "") -> None:
        """`perform`, and wait a moment for its effect, so that the next key finds the screen that it opened."""

    def attempt(self, work: Awaitable[object]) -> None:
        """Run work in the background, and say any `TalosError` that it raises."""

    def key_for(self, name: str) -> str:
        """An action's key as the user has bound it, such as "F2", or else its slash command."""

    async def show(self, screen: Screen[Result]) -> Result:
        """Open a screen, and wait for what it is dismissed with."""

    def show_panel(self, pane: Literal["context", "facts", "versions"]) -> None:
        """Open the panel if it is hidden, at that pane."""

    def toggle_panel(self) -> None: ...

    def focus_composer(self) -> None:
        """Go back to the composer, closing the panel where it is an overlay."""

    def set_draft(self, text: str) -> None:
        """Put text in the composer, before anything that is already there."""

    async def attach(self, path: str | Path) -> None:
        """Add a file to the message being written."""

    async def open_chat(self, resume: int | None = None) -> None:
        """Leave this chat for a stored one, or for a new one."""

    async def reload(self) -> None:
        """Read the settings again, and apply their keys and theme."""

    def use_theme(self, name: str | None) -> None: ...

    async def copy(self, text: str) -> None:
        """Put text on the clipboard, and tell the user truthfully how that went."""

    async def edit(self, text: str) -> str:
        """Have the user edit text in $VISUAL or $EDITOR."""


class Action(NamedTuple):
    name: str
    """Its slash command, and its name under [keys] in the settings."""
    help: str
    run: Callable[[Host, str], Awaitable[object] | None]
    """Gets the text after the command, or "". It may wait as long as it likes; a `TalosError` is shown."""
    group: Group
    keys: tuple[str, ...] = ()
    """In Textual's spelling. They work anywhere on the main screen, and win over the composer's own."""
    argument: str = ""
    """How help shows it: "TEXT" if it is required, "[FOCUS]" if not."""
    aliases: tuple[str, ...] = ()
    """What other agents call the command."""
    choices: Callable[[Host], Iterable[str]] | None = None
    """Values that complete the argument."""
    needs_chat: bool = True
    yields: bool = False
    """It only sends a prompt, so the user's own command of that name takes its place."""

    @property
    def usage(self) -> str:
        return f"/{self.name} {self.argument}".rstrip()

    @property
    def needs_argument(self) -> bool:
        return bool(self.argument) and not self.argument.startswith("[")


def host_of(node: DOMNode) -> Host:
    """The host, for a widget or a screen."""
    return cast("Host", node.app.screen_stack[0])
