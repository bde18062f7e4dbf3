"""The inspector: each block and message of the next request, exactly as the model will read it."""

from collections.abc import Sequence
from functools import partial

from talos.core.measure import Item
from talos.tui.action import Host
from talos.tui.panel.figures import counted
from talos.tui.panel.keys import Key
from talos.tui.panel.rows import Span
from talos.tui.screens.editor import edit
from talos.tui.screens.picker import Choice, Picker
from talos.tui.screens.reader import read

TITLE = "What the model reads"
LONG = {"messages": "messages", "results": "tool results"}
"""The meter's rows that hold many items, and so open as a list of their own."""


class Inspector(Picker[int]):
    """Its values are places in the prompt."""

    typing = False
    empty = "There are none in the context."

    def __init__(self, host: Host, row: str) -> None:
        super().__init__(host, TITLE)
        kind, _, name = row.partition(" ")
        self._items = host.chat.items()
        self._only = kind if kind in LONG else ""
        self._largest_first = False
        places = [place for place, item in enumerate(self._items) if item.kind == kind]
        self.wanted = min(places, key=lambda place: self._items[place].label != name, default=None)

    async def choices(self, query: str) -> Sequence[Choice]:
        self._items = self.host.chat.items()
        self.name_it(TITLE + f": {LONG.get(self._only)}" * bool(self._only) + ", largest first" * self._largest_first)
        words = query.casefold().split()
        found = [
            (place, item)
            for place, item in enumerate(self._items)
            if self._only in ("", item.kind) and (not words or _holds(item, words))
        ]
        if self._largest_first:
            found.sort(key=lambda pair: -pair[1].tokens)
        return [
            Choice(
                place,
                item.label,
                f"{'dropped  ' * item.dropped}{item.tokens:,}",
                Span("□ " if item.dropped else "■ ", f"kind-{item.kind}"),
            )
            for place, item in found
        ]

    def tally(self, choices: Sequence[Choice]) -> str:
        tokens = sum(self._items[choice.value].tokens for choice in choices)
        return f"{counted(len(choices), 'item')}, {counted(tokens, 'token')}"

    async def preview(self, value: int) -> tuple[str, str]:
        return self._items[value].text, "text"

    def offers(self, value: int | None) -> list[Key]:
        keys = [Key("s", "in order" if self._largest_first else "largest first", self._sort)]
        if self._only:
            keys.append(Key("a", "all", self._widen))
        if value is None:
            return keys
        item, chat = self._items[value], self.host.chat
        if item.dropped:
            keys.append(Key("p", "put back", partial(chat.put_back, item.entry)))
        elif item.entry:
            keys += [Key("d", "drop", partial(self._drop, item)), Key("f", "make a fact", partial(self._keep, item))]
        return [Key("enter", "read", partial(read, self.host, item.label, item.text)), *keys]

    async def _sort(self) -> None:
        self._largest_first = not self._largest_first
        self.from_top = self._largest_first

    async def _widen(self) -> None:
        self._only = ""

    async def _drop(self, item: Item) -> None:
        await self.host.chat.drop(item.entry)
        self.tell("Dropped. The model reads a note in its place, and can recall it.")

    async def _keep(self, item: Item) -> None:
        facts = self.host.chat.facts
        about = "A fact is sent word for word with every message, so cut it down to what matters."
        if await edit(self.host, "New fact", facts.add, item.text, about=about, verb="keep"):
            self.tell(f"Kept as fact {len(facts)}.")


def _holds(item: Item, words: list[str]) -> bool:
    text = f"{item.label} {item.text}".casefold()
    return all(word in text for word in words)


async def inspect(host: Host, row: str) -> None:
    """`row` is the kind of one of the meter's rows, and may go on with its name."""
    await host.show(Inspector(host, row))
