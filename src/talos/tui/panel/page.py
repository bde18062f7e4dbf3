"""The text under a pane's rows: a version's summary, or its log of observations."""

from textual.content import Content
from textual.widget import Widget

from talos.tui.panel.pane import Shown
from talos.tui.transcript.document import Document


class Page(Widget):
    def __init__(self) -> None:
        self._document = Document("", "text")
        self._document.can_focus = False
        super().__init__(self._document)
        self._shown: Shown | None = None

    def put(self, shown: Shown) -> None:
        if shown != self._shown:
            self._shown = shown
            self.border_title = Content(f"{shown.title} ")
            self._document.show(shown.text, "text")
            self.call_after_refresh(self._document.seek, shown.latest_last)
