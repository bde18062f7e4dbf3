"""The `write` tool: a new file, or a whole new content for one that the model has read."""

import asyncio
from functools import partial

from talos.core.messages import Frozen
from talos.core.tools import Action
from talos.documents.text import BOM, encoding_of
from talos.tools.arguments import parse, spec
from talos.tools.edit import encoded
from talos.tools.files import Files, Target


class Arguments(Frozen, frozen=True):
    path: str
    content: str


class Write:
    spec = spec("write", "Create a file, or replace one that you have read.", Arguments)

    def __init__(self, files: Files) -> None:
        self._files = files

    async def prepare(self, arguments: str) -> Action:
        given = parse(arguments, Arguments)
        return await asyncio.to_thread(self._files.change, given.path, partial(_like, given.content), replaces=True)


def _like(content: str, target: Target, old: bytes | None) -> bytes:
    """The model reads every file as plain text with LF, so the encoding, mark and line ends are kept for it."""
    if not old:
        return content.encode()
    codec = encoding_of(old, target.name)
    text = old.decode(codec, "replace")
    if 2 * text.count("\r\n") > text.count("\n"):
        content = content.replace("\r\n", "\n").replace("\n", "\r\n")
    return encoded(BOM * text.startswith(BOM) + content.removeprefix(BOM), codec, target.name)
