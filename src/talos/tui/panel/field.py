"""The text box of the panel and of the editor."""

from textual import events
from textual.widgets import TextArea

from talos.documents.display import safe


class Field(TextArea):
    """Holds no control codes, and does not blink, since a timer would keep an idle talos busy."""

    def __init__(self, text: str = "") -> None:
        super().__init__(safe(text), highlight_cursor_line=False)
        self.cursor_blink = False

    def on_paste(self, event: events.Paste) -> None:
        event.text = safe(event.text)
        event.stop()
