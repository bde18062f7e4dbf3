"""The text being written, with the editing keys that shells and other agents have taught people."""

from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.document._document import EditResult, Location
from textual.document._edit import Edit
from textual.events import Key
from textual.widgets import TextArea

from talos.core.errors import TalosError
from talos.documents.display import safe
from talos.tui.composer.pastes import Pastes
from talos.tui.themes import colour

LONGEST = 100_000
"""In characters. A longer text stays folded, since wrapping it again at each key would show."""
INVITATIONS = {
    "idle": "Ask, @ to attach, / for commands",
    "working": "Type on: the agent reads it at its next step",
    "asking": "The agent waits for your answer above",
}
KILLING = ("delete_to_", "delete_word_")


class DraftField(TextArea):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+j,shift+enter,alt+enter,ctrl+enter", "new_line"),
        Binding("ctrl+b", "cursor_left"),
        Binding("alt+b,alt+left", "cursor_word_left"),
        Binding("alt+f,alt+right", "cursor_word_right"),
        Binding("alt+d,ctrl+delete", "delete_word_right"),
        Binding("shift+backspace,ctrl+h", "delete_left"),
        Binding("ctrl+y", "yank"),
        Binding("ctrl+underscore,ctrl+minus,ctrl+slash", "undo"),
        Binding("alt+z,ctrl+shift+z", "redo"),
    ]

    def __init__(self) -> None:
        self.pastes = Pastes()
        self._killed = self._removed = ""
        super().__init__(placeholder=INVITATIONS["idle"], highlight_cursor_line=False)
        self.set_reactive(TextArea.cursor_blink, False)
        self.set_reactive(TextArea.match_cursor_bracket, False)

    @property
    def whole(self) -> str:
        """The text with its pastes unfolded."""
        return self.pastes.unfold(self.text)

    @property
    def before_cursor(self) -> str:
        """On the cursor's line."""
        row, column = self.cursor_location
        return self.document.get_line(row)[:column]

    async def take(self, event: Key) -> bool:
        """Type or edit at once. A binding left to Textual would run only after the keys that follow it."""
        if event.is_printable and not event.key.startswith("alt+"):
            self.write(event.character or "")
            return True
        for binding in self._bindings.key_to_bindings.get(event.key, ()):
            self._removed = ""
            await self.app.run_action(binding.action, self)
            if self._removed and binding.action.startswith(KILLING):
                self._killed = self._removed
            return True
        return False

    def write(self, text: str, *, over: int = 0) -> None:
        """Type text in place of the selection, or of the last `over` characters."""
        row, column = self.cursor_location
        start, end = ((row, column - over), (row, column)) if over else self.selection
        self.replace(text, start, end, maintain_selection_offset=False)

    def paste(self, text: str) -> None:
        self.history.checkpoint()
        self.write(self.pastes.fold(safe(text)))

    def set(self, text: str) -> None:
        """Replace everything, in a way that undo can take back."""
        self.history.checkpoint()
        shown = self.pastes.fold(text) if len(text) > LONGEST else text
        self.replace(shown, (0, 0), self.document.end, maintain_selection_offset=False)

    def empty(self) -> None:
        self.load_text("")
        self.pastes = Pastes()

    def fold_at_cursor(self) -> tuple[Location, Location] | None:
        row, column = self.cursor_location
        spans = self.pastes.spans(self.document.get_line(row))
        return next((((row, start), (row, end)) for start, end in spans if start < column <= end), None)

    def unfold(self, start: Location, end: Location) -> None:
        text = self.pastes.unfold(self.get_text_range(start, end))
        if len(text) > LONGEST:
            raise TalosError(f"A paste of over {LONGEST:,} characters stays folded. /editor opens it in your editor.")
        self.replace(text, start, end, maintain_selection_offset=False)

    def edit(self, edit: Edit) -> EditResult:
        """An edit that touches a paste's mark takes all of it or none, so that no paste is lost behind a broken one."""
        if self.pastes.texts:
            top, bottom = edit.top, edit.bottom
            edit.to_location = self._outside_mark(bottom, 1)
            edit.from_location = edit.to_location if top == bottom else self._outside_mark(top, 0)
        result = super().edit(edit)
        self._removed = result.replaced_text
        return result

    def get_line(self, line_index: int) -> Text:
        line = super().get_line(line_index)
        for start, end in self.pastes.spans(line.plain):
            line.stylize(Style(color=colour(self.app, "secondary")), start, end)
        return line

    def on_resize(self) -> None:
        self.scroll_cursor_visible()

    def action_new_line(self) -> None:
        self.write("\n")

    def action_yank(self) -> None:
        self.write(self._killed)

    def _outside_mark(self, location: Location, side: int) -> Location:
        row, column = location
        spans = self.pastes.spans(self.document.get_line(row))
        return row, next((span[side] for span in spans if span[0] < column < span[1]), column)
