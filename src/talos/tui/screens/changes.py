"""Seeing what the agent changed, and taking it back."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Literal

from talos.agent.recorder import FileDiff
from talos.agent.undo import Conflict, Point, Undone
from talos.core.errors import TalosError
from talos.tools.wording import counted
from talos.tui.action import Host
from talos.tui.panel.figures import when
from talos.tui.panel.keys import Key
from talos.tui.panel.rows import Span
from talos.tui.screens.picker import Choice, Picker, matching
from talos.tui.screens.reader import choose, read

MARKS = {"added": Span("A ", "success"), "changed": Span("M ", "warning"), "deleted": Span("D ", "error")}
Scope = Literal["both", "files", "chat"]


class Changes(Picker[str]):
    typing = False

    def __init__(self, host: Host, files: Sequence[FileDiff]) -> None:
        super().__init__(host, "What the agent changed in this chat")
        self._files = {file.path: file for file in files}

    async def choices(self, query: str) -> Sequence[Choice]:
        files = self._files.values()
        return matching((Choice(file.path, file.path, _lines([file]), MARKS[file.status]) for file in files), query)

    def tally(self, choices: Sequence[Choice]) -> str:
        return f"{counted(len(choices), 'file')}, {_lines([self._files[choice.value] for choice in choices])}"

    async def preview(self, value: str) -> tuple[str, str]:
        return self._files[value].diff, "diff"

    def offers(self, value: str | None) -> list[Key]:
        if value is None:
            return []
        return [Key("enter", "read", partial(read, self.host, value, self._files[value].diff, "diff"))]


class Points(Picker[tuple[int, Scope]]):
    """Lists messages by id, and closes with one of them and what to take back."""

    typing = False

    def __init__(self, host: Host, points: Sequence[Point]) -> None:
        super().__init__(host, "Rewind", "Go back to just before one of your messages. /redo takes that back.")
        self._points = points

    async def choices(self, query: str) -> Sequence[Choice]:
        def choice(point: Point) -> Choice:
            files = f"{counted(point.files, 'file')}  " if point.files else ""
            return Choice((point.message, "both"), point.text[:500], files + when(point.at))

        return matching(map(choice, self._points), query)

    async def preview(self, value: tuple[int, Scope]) -> tuple[str, str]:
        preview = await self.host.chat.undo.preview(value[0])
        files = [f"  {path}{' (you changed it too)' * (path in preview.conflicts)}" for path in preview.files]
        effect = "\n".join([f"{counted(len(files), 'file')} would go back:", *files]) if files else "No file changes."
        return "\n\n".join(filter(None, (effect, preview.caveat, f"Your message:\n{preview.text}"))), "text"

    def offers(self, value: tuple[int, Scope] | None) -> list[Key]:
        if value is None:
            return []
        return [
            Key("enter", "files and chat", partial(self.close, value)),
            Key("f", "files only", partial(self.close, (value[0], "files"))),
            Key("c", "chat only", partial(self.close, (value[0], "chat"))),
        ]


def _lines(files: Sequence[FileDiff]) -> str:
    return f"+{sum(file.added for file in files):,} -{sum(file.removed for file in files):,}"


async def diff(host: Host, _: str) -> None:
    if files := await host.chat.undo.diff():
        await host.show(Changes(host, files))
    else:
        host.say("The agent has changed no file in this chat.")


async def undo(host: Host, _: str) -> None:
    await _take_back(host, host.chat.undo.rewind)


async def redo(host: Host, _: str) -> None:
    await _take_back(host, host.chat.undo.redo)


async def rewind(host: Host, _: str) -> None:
    if not (points := await host.chat.undo.points()):
        raise TalosError("There is no message to go back to yet.")
    if chosen := await host.show(Points(host, points)):
        message, scope = chosen
        await _take_back(host, partial(host.chat.undo.rewind, message, files=scope != "chat", chat=scope != "files"))


async def _take_back(host: Host, step: Callable[..., Awaitable[Undone]]) -> None:
    try:
        undone = await step()
    except Conflict as conflict:
        paths = "\n".join(f"  {path}" for path in conflict.paths)
        text = (
            f"Going back would lose your own changes to:\n\n{paths}\n\nIf you overwrite them, /redo brings them back."
        )
        answers = {"k": "keep mine, take back the rest", "o": "overwrite"}
        if not (answer := await choose(host, "You changed these files too", text, answers)):
            return
        undone = await step(conflicts="keep" if answer == "k" else "overwrite")
    host.say(undone.summary)
    if undone.draft:
        host.set_draft(undone.draft)
