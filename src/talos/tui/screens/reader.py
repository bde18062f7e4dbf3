"""The one reader, for text of any length, and the one way to ask before doing something."""

from collections.abc import Mapping, Sequence
from functools import partial

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget

from talos.tui.action import Host
from talos.tui.panel.keys import Key
from talos.tui.screens.dialog import Dialog
from talos.tui.transcript.document import Document

SHORT = (12, 600)
"""The most lines and characters for which a small box is enough."""


def size_for(text: str) -> str:
    """The classes of a dialog that holds that text."""
    return "" if text.count("\n") < SHORT[0] and len(text) < SHORT[1] else "large single"


class Reader(Dialog[str]):
    """Closes with the key of the answer that was given."""

    def __init__(self, host: Host, title: str, text: str, language: str, answers: Mapping[str, str]) -> None:
        super().__init__(host, title, classes=size_for(text))
        self.text = text
        self.document = Document(text, language)
        self._answers = answers

    def body(self) -> ComposeResult:
        yield Vertical(self.document, id="page")

    def first(self) -> Widget:
        return self.document

    def keys(self) -> list[Key]:
        answers = [Key(key, label, partial(self.close, key)) for key, label in self._answers.items()]
        if "escape" in self._answers:
            return answers
        return [*answers, Key("c", "copy", self._copy), Key("q", "", self.close), *super().keys()]

    async def _copy(self) -> None:
        await self.host.copy(self.text)


async def read(host: Host, title: str, text: str, language: str = "text", keys: Sequence[Key] = ()) -> None:
    """One of `keys` closes the reader, and then does its work."""
    pressed = await host.show(Reader(host, title, text, language, {key.key: key.label for key in keys}))
    for key in keys:
        if key.key == pressed and (work := key.run()):
            await work


async def choose(host: Host, title: str, text: str, answers: Mapping[str, str], refusal: str = "cancel") -> str | None:
    """The key of the answer, or None. Enter answers nothing, since it may have been meant for something else."""
    pressed = await host.show(Reader(host, title, text, "text", {**answers, "n": "", "escape": refusal}))
    return pressed if pressed in answers else None


async def confirm(host: Host, title: str, text: str, verb: str) -> bool:
    return await choose(host, title, text, {"y": verb}) is not None
