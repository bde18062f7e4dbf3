"""The Facts pane: what the model gets word for word, whatever is compacted."""

from functools import partial

from talos.agent.chat import Chat
from talos.tui.action import Host
from talos.tui.panel.keys import Key
from talos.tui.panel.pane import Frame, Pane, Prompt
from talos.tui.panel.rows import Row, Span, prose, wrap

ABOUT = "Sent word for word with every message, whatever is compacted."
LINES = 8


class FactsPane(Pane):
    invitation = "add, edit or delete"

    def __init__(self, host: Host, chat: Chat, frame: Frame) -> None:
        self._host, self._chat, self._frame = host, chat, frame
        self._deleted: list[str] = []

    def rows(self, width: int, height: int) -> list[Row]:
        facts = list(self._chat.facts)
        rows = [*prose(ABOUT, width), Row()]
        if not facts:
            return [*rows, *prose("No facts yet. Press a to add one, or type /fact TEXT.", width, "")]
        indent = len(str(len(facts))) + 1
        for number, fact in enumerate(facts, 1):
            lines = wrap(fact[: width * (LINES + 1)], width - indent)
            if len(lines) > LINES:
                lines[LINES - 1 :] = ["…"]
            for index, line in enumerate(lines):
                label = "" if index else str(number)
                rows.append(Row([Span(f"{label:>{indent - 1}} ", "kind-facts"), Span(line)], value=number))
        return rows

    def keys(self, number: int | None) -> list[Key]:
        facts = list(self._chat.facts)
        add = Prompt("New fact", self._add, placeholder="What must never be forgotten")
        keys = [Key("a", "add", partial(self._frame.ask, add))]
        if number and number <= len(facts):
            save = partial(self._chat.facts.edit, number)
            edit = partial(self._frame.ask, Prompt(f"Fact {number}", save, facts[number - 1]))
            delete = partial(self._delete, number, facts[number - 1])
            keys += [Key("e", "edit", edit), Key("enter", "", edit), Key("d", "delete", delete)]
        if self._deleted:
            keys.append(Key("u", "undo", self._undelete))
        return keys

    async def _add(self, text: str) -> None:
        await self._chat.facts.add(text)
        self._frame.redraw(select=len(self._chat.facts))

    async def _delete(self, number: int, text: str) -> None:
        await self._chat.facts.remove(number)
        self._deleted.append(text)
        self._frame.redraw()

    async def _undelete(self) -> None:
        await self._add(self._deleted.pop())
