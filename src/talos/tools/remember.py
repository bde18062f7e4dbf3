"""The `remember` tool: write a memory, or propose a fact to keep."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

from talos.core.errors import TalosError, ToolError
from talos.core.messages import Frozen, Trace
from talos.core.tools import Action, Grant, Harmless, Output
from talos.documents.display import one_line
from talos.store import memory
from talos.store.database import Database
from talos.tools.arguments import parse, spec


class Arguments(Frozen, frozen=True):
    text: str
    name: str = ""
    scope: Literal["project", "user", "fact"] = "project"


class Remember:
    spec = spec("remember", "Save a memory for later chats, or propose a fact to keep in this one.", Arguments)

    def __init__(self, db: Database, root: Path, propose: Callable[[str], None]) -> None:
        self._db = db
        self._root = root
        self._propose = propose

    async def prepare(self, arguments: str) -> Action:
        given = parse(arguments, Arguments)
        if not 0 < len(given.text.strip()) <= memory.MAX_TEXT:
            raise ToolError(f"The text must have 1 to {memory.MAX_TEXT:,} characters. Keep to one point.")
        run = self._offer if given.scope == "fact" else self._save
        return Action(Harmless(), one_line(given.text), partial(run, given))

    async def _offer(self, given: Arguments, _: Grant) -> Output:
        self._propose(given.text.strip())
        trace = Trace("other", one_line(given.text), "fact proposed")
        return Output("Proposed. It is kept only if the user accepts it; go on meanwhile.", trace)

    async def _save(self, given: Arguments, _: Grant) -> Output:
        project = memory.shelf(self._root, given.scope == "user")
        try:
            old, new = await self._db.step(memory.write, project, given.text, given.name)
        except TalosError as error:
            raise ToolError(str(error)) from error
        # The model cannot see what a name held, so it is shown what it overwrote.
        replaced = f" It replaced:\n{old.text}" if old and old.text != new.text else ""
        outcome = f"{given.scope} memory {'replaced' if replaced else 'saved'}"
        return Output(f'Saved as "{new.name}".{replaced}', Trace("other", f"{new.name}: {one_line(new.text)}", outcome))
