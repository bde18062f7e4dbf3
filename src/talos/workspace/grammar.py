"""A shell command line as its simple commands, where that can be known without running it."""

import functools
import re
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MAX_LENGTH = 4_000
"""The grammar takes seconds to recover from some errors in a longer line."""
MAX_DEPTH = 100

_GROUPS = ("program", "list", "pipeline", "subshell", "negated_command", "redirected_statement")
_JOINTS = ("&&", "||", "|", "|&", ";", "(", ")", "!", "comment")
_QUOTED = r"""'[^']*'|"(?:[^"\\$`]|\\[^$`\n]|\$(?=["|)]))*\""""
_LITERAL = re.compile(rf"(?:[\w@%+=:,./^*?\[\]-]|(?<=\w)~|{_QUOTED})+")
"""A word that bash changes only by taking its quotes away, or by matching file names."""
_HARMLESS_REDIRECT = re.compile(r"[12]?>& ?[12]|(?:[12&]?>>?|<) ?/dev/null")
_NAMES = {
    "&": "a background process",
    "heredoc_redirect": "a here-document",
    "variable_assignment": "an assignment",
    "function_definition": "a function",
}


class Opaque(Exception):
    """The line does something that only running it would reveal. The text says what."""


class Word(NamedTuple):
    text: str
    pattern: bool = False
    """The shell replaces it with the file names that match."""


def simple_commands(line: str) -> list[tuple[Word, ...]]:
    """Every command that the line may run, in order. Raises `Opaque` unless all of it is understood.

    Input from a file appears as a `cat` of that file.
    """
    from tree_sitter import Parser

    # Bash and the grammar disagree on what these separate or join.
    if len(line) > MAX_LENGTH or re.search(r"[^\S \t\n]|[\x00-\x08\x0e-\x1f]|\\\n", line):
        raise Opaque("text that is too long or unusual to check")
    root = Parser(_bash()).parse(line.encode()).root_node
    if root.has_error:
        raise Opaque("syntax that could not be checked")
    _check_gaps(root, line.encode(), 0, len(line.encode()), b" \t\n")
    return list(_walk(root, line.encode(), 0))


@functools.cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _walk(node: "Node", source: bytes, depth: int) -> Iterator[tuple[Word, ...]]:
    text = _text(node)
    if depth > MAX_DEPTH:
        raise Opaque("too many parts to check")
    if node.type in _GROUPS:
        _check_gaps(node, source, node.start_byte, node.end_byte, b" \t\n")
        for child in node.children:
            yield from _walk(child, source, depth + 1)
    elif node.type == "command":
        _check_gaps(node, source, node.start_byte, node.end_byte, b" \t")
        if any(one.end_byte == two.start_byte for one, two in zip(node.children, node.children[1:], strict=False)):
            raise Opaque("syntax that could not be checked")
        yield tuple(_word(_text(child)) for child in node.children)
    elif node.type == "file_redirect":
        if _HARMLESS_REDIRECT.fullmatch(text):
            return
        if not re.match(r"<(?![<>&(])(?! ?/dev/)", text):
            raise Opaque(f"the redirect `{text}`")
        yield Word("cat"), _word(text[1:].strip())
    elif node.type not in _JOINTS or (node.type == "comment" and source[: node.start_byte][-1:].strip()):
        raise Opaque(_NAMES.get(node.type, f"`{text.splitlines()[0][:40]}`"))


def _check_gaps(node: "Node", source: bytes, start: int, end: int, blanks: bytes) -> None:
    """The grammar passes over some text that means something to bash, such as an escaped blank."""
    edges = [start, *(edge for child in node.children for edge in (child.start_byte, child.end_byte)), end]
    if any(source[left:right].strip(blanks) for left, right in zip(edges[::2], edges[1::2], strict=True)):
        raise Opaque("syntax that could not be checked")


def _word(text: str) -> Word:
    bare = re.sub(_QUOTED, "", text)
    pattern = any(sign in bare for sign in "*?[")
    if not _LITERAL.fullmatch(text) or (pattern and (bare != text or "[" in bare)):
        raise Opaque(f"the substitution or expansion `{text[:40]}`")
    return Word(shlex.split(text)[0], pattern)


def _text(node: "Node") -> str:
    return (node.text or b"").decode()
