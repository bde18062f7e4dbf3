"""The `read` tool: a page of a text file or a PDF, or an image."""

import asyncio
import os

from talos.core.errors import ToolError
from talos.core.messages import Frozen, Trace
from talos.core.tools import Action, Output
from talos.documents.images import is_image, load_image
from talos.documents.pdf import is_pdf, pdf_text
from talos.documents.text import Decoded, decoded
from talos.tools.arguments import parse, spec
from talos.tools.files import Files, Target
from talos.tools.wording import counted

MAX_LINES = 2000
MAX_ENTRIES = 500
_FOOTER_ROOM = 150


class Arguments(Frozen, frozen=True):
    path: str
    offset: int = 1
    limit: int = 0


class Read:
    spec = spec("read", "Read a text file, PDF or image. offset and limit count lines from 1.", Arguments)

    def __init__(self, files: Files) -> None:
        self._files = files

    async def prepare(self, arguments: str) -> Action:
        given = parse(arguments, Arguments)
        target = await asyncio.to_thread(self._files.target, given.path)
        return Action(
            target.reading, target.name, lambda grant: asyncio.to_thread(self._read, target, given, grant.cap)
        )

    def _read(self, target: Target, given: Arguments, cap: int) -> Output:
        if target.path.is_dir():
            return _listing(target)
        data = self._files.content(target)
        if is_image(data):
            image = load_image(data, target.name)
            size = f"{image.width}x{image.height}"
            return Output(f"{target.name} is an image, {size}.", Trace("read", target.name, size), image=image)
        found = Decoded(pdf_text(data, target.name)) if is_pdf(data) else decoded(data, target.name)
        total = found.text.count("\n") + (not found.text.endswith("\n"))
        page, outcome, lines = _page(found.text, total, given, cap)
        self._files.saw(target, data, lines, total)
        if found.guess:
            page += f"\n[Not UTF-8 at line {found.line}; read as {found.guess}, which is a guess]"
            outcome += f", as {found.guess}"
        return Output(page, Trace("read", target.name, outcome))


def _page(text: str, total: int, given: Arguments, cap: int) -> tuple[str, str, range]:
    """What the model reads, a few words on it, and which of the `total` lines those are."""
    if not text:
        return "(The file is empty.)", "empty", range(1, 2)
    if given.offset > total:
        raise ToolError(f"offset {given.offset} is past the end: the file has {counted(total, 'line')}.")
    first = max(given.offset if given.offset >= 0 else total + 1 + given.offset, 1)
    start = 0
    for _ in range(first - 1):
        start = text.index("\n", start) + 1
    end, last = start, first - 1
    while last < min(total, first - 1 + (given.limit if given.limit > 0 else MAX_LINES)):
        after = text.find("\n", end) + 1 or len(text)
        # A single line past the cap goes out whole, to be cut and kept for recall like any long result.
        if after - start > cap - _FOOTER_ROOM and last >= first:
            break
        end, last = after, last + 1
    if (first, last) == (1, total):
        return text, counted(total, "line"), range(1, total + 1)
    span = f"lines {first}-{last} of {total}"
    return (
        f"{text[start:end]}\n[{span}{f'; read on with offset={last + 1}' * (last < total)}]",
        span,
        range(first, last + 1),
    )


def _listing(target: Target) -> Output:
    with os.scandir(target.path) as entries:
        names = sorted(entry.name + "/" * entry.is_dir() for entry in entries)
    more = [f"[and {len(names) - MAX_ENTRIES:,} more]"] * (len(names) > MAX_ENTRIES)
    text = "\n".join([f"{target.name} is a folder:", *names[:MAX_ENTRIES], *more])
    return Output(text, Trace("other", target.name, counted(len(names), "item")))
