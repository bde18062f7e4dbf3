"""The messages that wait for the agent's next step."""

from textual.content import Content

from talos.core import events
from talos.documents.display import one_line
from talos.tui.action import host_of
from talos.tui.lines import TextLine, hint, spaced

SHOWN = 3


class Queue(TextLine):
    """They outlast a turn that fails, and then go with whatever starts the next."""

    def __init__(self) -> None:
        super().__init__()
        self.display = False
        self._texts: tuple[str, ...] = ()

    def handle(self, event: events.Event) -> None:
        if isinstance(event, events.QueueChanged):
            self._texts = event.texts
        if isinstance(event, events.QueueChanged | events.TurnEnded):
            self._draw()

    def _draw(self) -> None:
        host, texts = host_of(self), self._texts
        rows = [Content.assemble(("↳ ", "$muted"), one_line(text[:400]) or "(attachments)") for text in texts[-SHOWN:]]
        if texts:
            when = "for the agent's next step" if host.chat.busy else "for your next message or /retry"
            title = Content.styled(f"{len(texts)} queued {when}", "$secondary")
            rows.insert(0, spaced((title, hint(host.key_for("unqueue"), "take back", "unqueue"))))
        self.show_rows(rows)
