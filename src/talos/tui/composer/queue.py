"""The messages that wait for the agent's next step."""

from textual.content import Content

from talos.documents.display import one_line
from talos.tui.action import host_of
from talos.tui.lines import TextLine, hint, spaced

SHOWN = 3


class Queue(TextLine):
    def __init__(self) -> None:
        super().__init__()
        self.display = False

    def update(self, texts: tuple[str, ...]) -> None:
        rows = [Content.assemble(("↳ ", "$muted"), one_line(text[:400]) or "(attachments)") for text in texts[-SHOWN:]]
        if texts:
            title = Content.styled(f"{len(texts)} queued for the agent's next step", "$secondary")
            rows.insert(0, spaced((title, hint(host_of(self).key_for("unqueue"), "take back", "unqueue"))))
        self.show_rows(rows)
