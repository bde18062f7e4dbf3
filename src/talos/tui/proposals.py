"""Facts that the model would like kept. Only the user can keep one."""

from textual.content import Content

from talos.core.errors import TalosError
from talos.documents.display import one_line, visible
from talos.tui.action import host_of
from talos.tui.lines import TextLine, hint, spaced

SHOWN = 300
"""In characters. A longer fact is shown whole, and asked about again, before it is kept."""


class Proposals(TextLine):
    """Shows the oldest one. It never takes the keyboard, so typing cannot answer it."""

    def __init__(self) -> None:
        super().__init__()
        self._waiting: list[str] = []
        self.display = False

    def add(self, text: str) -> None:
        if text not in self._waiting:
            self._waiting.append(text)
            self._update()

    def clear(self) -> None:
        self._waiting.clear()
        self._update()

    async def keep(self) -> None:
        host = host_of(self)
        if self._waiting and len(text := self._waiting[0]) > SHOWN:
            from talos.tui.screens.reader import confirm

            if not await confirm(host, "Keep this fact?", text, "keep"):
                return
        text = self._take()
        try:
            await host.chat.facts.add(text)
        except TalosError:
            self._waiting.insert(0, text)
            self._update()
            raise
        host.flash(f"Kept as fact {len(host.chat.facts)}")

    def dismiss(self) -> None:
        self._take()

    def _take(self) -> str:
        if not self._waiting:
            raise TalosError("The model has proposed no fact. /fact TEXT keeps one of your own.")
        text = self._waiting.pop(0)
        self._update()
        return text

    def _update(self) -> None:
        self.display = bool(self._waiting)
        if self._waiting:
            key_for, count = host_of(self).key_for, len(self._waiting)
            keys = spaced(hint(key_for(name), name, name) for name in ("keep", "dismiss"))
            title = "Keep this fact?" + (f" (1 of {count})" if count > 1 else "")
            text = self._waiting[0]
            shown = one_line(visible(text[:SHOWN])) + "…" * (len(text) > SHOWN)
            self.content = Content.assemble((title, "bold"), "  ", keys, "\n", shown)
            self.refresh(layout=True)
