"""The `edit` tool: replaces exact text, and leaves every other byte as it is."""

import asyncio
import re
from functools import partial

from talos.core.errors import ToolError
from talos.core.messages import Frozen
from talos.core.tools import Action
from talos.documents.text import decode, encoding_of
from talos.tools.arguments import parse, spec
from talos.tools.files import Files, Target, similar
from talos.tools.misses import explain_miss
from talos.workspace.diffs import common_ends

_LINE_END = re.compile(r"\r\n|\n|\r")


class Arguments(Frozen, frozen=True):
    path: str
    old: str
    new: str
    all: bool = False


class Edit:
    spec = spec("edit", "Replace exact text in a file. old must match once, unless all.", Arguments)

    def __init__(self, files: Files) -> None:
        self._files = files

    async def prepare(self, arguments: str) -> Action:
        given = parse(arguments, Arguments)
        return await asyncio.to_thread(self._files.change, given.path, partial(_edited, given), replaces=False)


def encoded(text: str, codec: str, name: str) -> bytes:
    try:
        return text.encode(codec, "surrogateescape")
    except UnicodeEncodeError as error:
        lacking = text[error.start]
        raise ToolError(
            f"{name} is in {codec}, which has no {lacking!r}. Use an escape or another character."
        ) from None


def _edited(given: Arguments, target: Target, data: bytes | None) -> bytes:
    if not given.old and not data:
        return given.new.encode()
    if data is None:
        raise ToolError(f"{target.name} does not exist. To create it, use write.{similar(target)}")
    if not given.old:
        raise ToolError("`old` is empty. To insert, give the line beside the place in `old`, and again in `new`.")
    if given.old == given.new:
        raise ToolError("`old` and `new` are the same, so nothing would change.")
    codec = encoding_of(data, target.name)
    text = data.decode(codec, "surrogateescape")
    old, new = _LINE_END.split(given.old), _LINE_END.split(given.new)
    pattern = re.compile(r"(?:\r\n|\n|\r(?!\n))".join(map(re.escape, old)))
    matches = list(pattern.finditer(text))
    if not matches:
        raise ToolError(explain_miss(target.name, decode(data, target.name), "\n".join(old), "\n".join(new)))
    if not given.all and (second := pattern.search(text, matches[0].start() + 1 + matches[0][0].startswith("\r\n"))):
        places = matches if len(matches) > 1 else [matches[0], second]
        lines = ", ".join(str(text.count("\n", 0, match.start()) + 1) for match in places[:10])
        raise ToolError(
            f"`old` matches {len(places):,} times in {target.name}, at lines {lines}{', ...' * (len(places) > 10)}. "
            "Add neighbouring lines to `old` so that it matches once, or set all=true."
        )
    # Bytes are spliced, since some encodings have two codes for one character.
    usual = first[0] if (first := _LINE_END.search(text)) else "\n"
    pieces, expected, position, offset = [], [], 0, 0
    for match in matches:
        kept, replacement = text[position : match.start()], _with_line_ends(old, new, match, usual)
        end = offset + len(encoded(kept, codec, target.name))
        pieces += [data[offset:end], encoded(replacement, codec, target.name)]
        expected += [kept, replacement]
        position, offset = match.end(), end + len(encoded(match[0], codec, target.name))
    result = b"".join([*pieces, data[offset:]])
    if result.decode(codec, "surrogateescape") != "".join([*expected, text[position:]]):
        raise ToolError(f"{target.name} is in {codec}, in which this edit would damage other text. Use write.")
    return result


def _with_line_ends(old: list[str], new: list[str], match: re.Match[str], usual: str) -> str:
    """Lines that stay keep their own ending, and new ones take that of the line that they replace or follow."""
    ends = _LINE_END.findall(match[0])
    if len(new) > 1 and not ends:
        ends = [following[0] if (following := _LINE_END.search(match.string, match.end())) else usual]
    _, shared = common_ends(old, new)

    def end(index: int) -> str:
        original = index + len(old) - len(new) if index >= len(new) - shared else index
        return str(ends[min(original, len(ends) - 1)])

    return "".join(line + end(index) for index, line in enumerate(new[:-1])) + new[-1]
