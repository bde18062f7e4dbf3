"""Highlighted code. Pygments loads with the first code that is on the screen."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from talos.documents.display import safe
from talos.tui.transcript.rows import TAB, Row, Span, continued, filled, lines, prefixed, shortened, wrap

if TYPE_CHECKING:
    from pygments.lexer import Lexer

LONGEST_LINE = 500
"""Some lexers take quadratic time on one line, so text with a longer one is left plain."""
LOOKS = {
    "Comment": "code-comment",
    "Comment.Preproc": "code-keyword",
    "Keyword": "code-keyword",
    "Keyword.Constant": "code-number",
    "Keyword.Type": "code-type",
    "Operator.Word": "code-keyword",
    "Literal.String": "code-string",
    "Literal.Number": "code-number",
    "Name.Attribute": "code-name",
    "Name.Builtin": "code-type",
    "Name.Class": "code-type",
    "Name.Constant": "code-number",
    "Name.Decorator": "code-name",
    "Name.Exception": "code-type",
    "Name.Function": "code-name",
    "Name.Tag": "code-name",
    "Generic.Deleted": "error",
    "Generic.Inserted": "success",
    "Generic.Heading": "bold",
    "Generic.Subheading": "code-name",
    "Generic.Prompt": "muted",
}


def highlight(text: str, language: str) -> list[Span]:
    """The same characters, with looks. `language` is a name, an extension or a file's path."""
    lexer = _lexer(language.rpartition("/")[2].lower())
    if lexer is None or any(len(line) > LONGEST_LINE for line in text.split("\n")):
        return [(text, "")]
    spans: list[Span] = []
    for _, token, value in lexer.get_tokens_unprocessed(text + "\n"):
        look = _look(token)
        if spans and (look == spans[-1][1] or value.isspace()):
            spans[-1] = (spans[-1][0] + value, spans[-1][1])
        else:
            spans.append((value, look))
    # A lexer for sessions or templates may drop or reorder text, and the reader must see all of it.
    if "".join([value for value, _ in spans]) != text + "\n":
        return [(text, "")]
    return [*spans[:-1], (spans[-1][0][:-1], spans[-1][1])]


def draw_code(text: str, width: int, language: str) -> list[Row]:
    """Bare code that is already safe."""
    return continued(wrap(highlight(text.removesuffix("\n").expandtabs(TAB), language), width), text)


def draw_fence(text: str, width: int, language: str, heading: bool = False) -> list[Row]:
    """Lines of a fenced block. Its first piece has the heading, which copies the block when clicked."""
    rows = []
    if heading:
        label = shortened(" ".join(safe(language).split()), max(width - 8, 1))
        rows.append(Row(((f"  {label:<{max(width - 7, 0)}}copy", "trim muted"),), click="copy"))
    if text:
        for line in lines(highlight(safe(text).removesuffix("\n").expandtabs(TAB), language)):
            rows += prefixed(wrap(line, width - 3), ("  ", "trim"), ("↪ ", "trim muted"))
    return filled(continued(rows, text or "\n"), width, "on-surface")


@cache
def _look(token: tuple[str, ...]) -> str:
    return LOOKS.get(".".join(token)) or (_look(token[:-1]) if token else "")


@lru_cache(64)
def _lexer(language: str) -> Lexer | None:
    if not language:
        return None
    from pygments.lexers import get_lexer_by_name

    aliases = _aliases()
    alias = aliases.get(language) or aliases.get("*." + language.rpartition(".")[2])
    return get_lexer_by_name(alias) if alias else None


@cache
def _aliases() -> dict[str, str]:
    """Pygments' own look-up by file name compiles some 900 patterns and scans every installed package."""
    from pygments.lexers import get_all_lexers

    known = [(names, files) for _, names, files, _ in get_all_lexers(plugins=False) if names]
    by_file = {file.lower(): names[0] for names, files in reversed(known) for file in files}
    by_extension = {f"*.{name}": name for names, files in known for name in names if f"*.{name}" in files}
    return by_file | by_extension | {name: name for names, _ in known for name in names}
