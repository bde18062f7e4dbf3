"""The inspector: each block and message of the next request, exactly as the model will read it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from talos.core.events import Event, Measured
from talos.core.measure import Item
from talos.tools.wording import counted
from talos.tui.action import Host
from talos.tui.panel.keys import Key
from talos.tui.panel.rows import Span
from talos.tui.screens.editor import edit
from talos.tui.screens.picker import Choice, Picker
from talos.tui.screens.reader import read

TITLE = "What the model reads"
LONG = {"messages": "messages", "results": "tool results"}
"""The meter's rows that hold many items, and so open as a list of their own."""
Name = tuple[int, str, int]
"""What tells an item from the others, also after a compaction has moved it."""


class Inspector(Picker[Name]):
    typing = False
    empty = "There are none in the context."

    def __init__(self, host: Host, row: str) -> None:
        super().__init__(host, TITLE)
        kind, _, label = row.partition(" ")
        self._items: dict[Name, Item] = {}
        self._only = kind if kind in LONG else ""
        self._largest_first = False
        names = [name for name, item in _named(host.chat.items()) if item.kind == kind]
        self.wanted = min(names, key=lambda name: name[1] != label, default=None)

    def follow(self, event: Event) -> None:
        super().follow(event)
        if isinstance(event, Measured):
            self.reload()

    async def choices(self, query: str) -> Sequence[Choice]:
        self.name_it(TITLE + f": {LONG.get(self._only)}" * bool(self._only) + ", largest first" * self._largest_first)
        words = query.casefold().split()
        named = _named(self.host.chat.items())
        found = [(name, item) for name, item in named if self._only in ("", item.kind) and _holds(item, words)]
        self._items = dict(sorted(found, key=lambda pair: -pair[1].tokens) if self._largest_first else found)
        return [
            Choice(
                name,
                item.label,
                f"{'dropped  ' * item.dropped}{item.tokens:,}",
                Span("□ " if item.dropped else "■ ", f"kind-{item.kind}"),
            )
            for name, item in self._items.items()
        ]

    def tally(self, choices: Sequence[Choice]) -> str:
        tokens = sum(item.tokens for item in self._items.values())
        return f"{counted(len(choices), 'item')}, {counted(tokens, 'token')}"

    async def preview(self, value: Name) -> tuple[str, str]:
        return self._items[value].text, "text"

    def offers(self, value: Name | None) -> list[Key]:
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


def _named(items: Sequence[Item]) -> Iterator[tuple[Name, Item]]:
    seen: Counter[tuple[int, str]] = Counter()
    for item in items:
        seen[item.entry, item.label] += 1
        yield (item.entry, item.label, seen[item.entry, item.label]), item


def _holds(item: Item, words: list[str]) -> bool:
    text = f"{item.label} {item.text}".casefold() if words else ""
    return all(word in text for word in words)


async def inspect(host: Host, row: str) -> None:
    """`row` is the kind of one of the meter's rows, and may go on with its name."""
    await host.show(Inspector(host, row))
