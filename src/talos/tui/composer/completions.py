"""Completions for a slash command, its argument, or an @ mention."""

import asyncio
from typing import NamedTuple

from textual.content import Content

from talos.documents.display import one_line
from talos.tui.action import Action, host_of
from talos.tui.composer.field import DraftField
from talos.tui.lines import TextLine, clickable, spread

ROWS = 8
LOOKUP_PATIENCE = 1.0


class Completion(NamedTuple):
    text: str
    """Takes the place of the word being typed."""
    label: str
    note: str = ""
    key: str = ""
    runs: bool = False
    """Whether Enter also sends the line."""


class Completions(TextLine):
    def __init__(self, field: DraftField) -> None:
        super().__init__()
        self.display = False
        self._field = field
        self._completions: list[Completion] = []
        self._chosen = 0
        self._before = self._word = ""
        self._optional = False
        """An argument may be something that is not listed, so Enter takes a row only if the user went to it."""
        self._lookup: asyncio.Task[None] | None = None

    def follow(self, *, quietly: bool = False) -> None:
        """Offer what fits the text before the cursor; or, `quietly`, nothing until that changes."""
        before = self._field.before_cursor
        if before == self._before and not quietly:
            return
        self._before = before
        if self._lookup:
            self._lookup.cancel()
            self._lookup = None
        host = host_of(self._field)
        if quietly:
            self._offer("", [])
        elif "@" in before and host.ready and (mention := host.chat.attachments.mention_at(before, len(before))):
            self._lookup = asyncio.create_task(self._offer_paths(before[mention[0] :], mention[1]))
        elif before.startswith("/") and self._field.cursor_at_first_line:
            self._offer_commands(before)
        else:
            self._offer("", [])

    async def take(self, key: str) -> bool:
        """False leaves the key to the composer, also after Enter has completed a command that is ready to run."""
        if self._lookup and key in ("enter", "tab"):
            await asyncio.wait([self._lookup], timeout=LOOKUP_PATIENCE)
        if not self._completions:
            return False
        if key in ("up", "down"):
            self._chosen = (self._chosen + (1 if key == "down" else -1)) % len(self._completions)
            self._optional = False
            self._draw()
        elif key == "escape":
            self.follow(quietly=True)
        elif key == "tab":
            self.action_accept(self._chosen)
        elif key == "enter" and not self._optional:
            completion = self._completions[self._chosen]
            self.action_accept(self._chosen)
            return not completion.runs
        else:
            return False
        return True

    def action_accept(self, number: int) -> None:
        # An answer to an earlier query may still be showing, and its word is no longer what is typed.
        if self._field.before_cursor.endswith(self._word):
            self._field.write(self._completions[number].text, over=len(self._word))
        self.follow()

    def on_resize(self) -> None:
        self._draw()

    def _offer_commands(self, typed: str) -> None:
        host = host_of(self._field)
        name, blank, argument = typed[1:].partition(" ")
        if not blank:
            self._offer(typed, [self._command(action) for action in host.registry.matching(name)], optional=not name)
            return
        action = host.registry.find(name)
        values = action.choices(host) if action and action.choices and host.ready else ()
        found = [Completion(value, value, runs=True) for value in values if argument.lower() in value.lower()]
        self._offer(argument, found, optional=True)

    def _command(self, action: Action) -> Completion:
        keys = host_of(self._field).registry.labels(action.name)
        return Completion(f"/{action.name} ", action.usage, action.help, "".join(keys[:1]), not action.needs_argument)

    async def _offer_paths(self, word: str, query: str) -> None:
        attachments = host_of(self._field).chat.attachments
        found = []
        for path in await attachments.complete(query):
            mention = attachments.mention(path)
            text = mention.removesuffix('"') if path.endswith("/") else f"{mention} "
            found.append(Completion(text, path))
        # With a path typed in full, Enter sends.
        self._offer(word, found, optional=any(completion.label == query for completion in found))

    def _offer(self, word: str, completions: list[Completion], *, optional: bool = False) -> None:
        if completions or self._completions:
            self._word, self._completions, self._optional, self._chosen = word, completions, optional, 0
            self._draw()

    def _draw(self) -> None:
        count, width = len(self._completions), self._field.outer_size.width + 2
        first = max(0, min(self._chosen - ROWS // 2, count - ROWS))
        column = min(26, max((len(completion.label) for completion in self._completions), default=0))
        rows = []
        for number, completion in enumerate(self._completions[first : first + ROWS], first):
            chosen = number == self._chosen
            label = one_line(completion.label)
            if len(label) > width - 2:
                label = f"…{label[3 - width :]}"
            left = Content.assemble(
                (f"{'›' if chosen else ' '} {label:<{column}}", "bold $primary" if chosen else ""),
                (f"  {one_line(completion.note)}".rstrip(), "" if chosen else "$muted"),
            )
            rows.append(clickable(spread(left, Content.styled(completion.key, "$muted"), width), f"accept({number})"))
        if count > ROWS:
            rows.append(Content.styled(f"  {self._chosen + 1} of {count}", "$muted"))
        self.show_rows(rows)
