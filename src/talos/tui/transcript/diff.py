"""Unified diffs, with line numbers, highlighted code and the changed words marked."""

import re
from collections.abc import Iterator
from itertools import groupby
from os.path import commonprefix

from talos.documents.display import visible
from talos.tui.transcript.code import highlight
from talos.tui.transcript.rows import PIECE, TAB, Piece, Row, Span, filled, lines, marked, plain, prefixed, slices, wrap

LINES = 30
SIGNS = {"+": ("success", "added"), "-": ("error", "removed")}

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_HEADER = ("--- ", "+++ ", "diff --git ", "index ")

Line = tuple[str, int]
"""A sign, and the line's number: in the old file for "-", else in the new."""


def diff_pieces(diff: str, indent: int = 0, known: str = "") -> Iterator[Piece]:
    """Each file is headed by its path, unless that is `known`. Text outside any hunk is shown as it is."""
    source = iter(diff.removesuffix("\n").split("\n"))
    path, heading, hunks = known, "", 0
    digits = max((len(str(int(hunk[3]) + int(hunk[4] or 1))) for hunk in _HUNK.finditer(diff)), default=1)
    for line in source:
        if hunk := _HUNK.match(line):
            if heading and heading != known:
                yield from plain(visible(heading), "bold", indent)
            elif hunks:
                yield from plain("⋮".rjust(digits + 1), "trim muted", indent)
            path, heading, hunks = heading or path, "", hunks + 1
            for text, signs in _batches(_hunk(source, hunk)):
                yield Piece(draw_hunk, text, (signs, path, digits), indent)
        elif line.startswith(_HEADER):
            name = line[4:].split("\t")[0].strip()
            if line[0] in "-+" and name != "/dev/null":
                heading = name[2:] if name.startswith(("a/", "b/")) else name
        else:
            yield from plain(visible(line), SIGNS.get(line[:1], ("muted",))[0], indent)


def _hunk(source: Iterator[str], header: re.Match[str]) -> Iterator[tuple[str, Line]]:
    """The header's counts say where a hunk ends, since a removed line can look like a file's header."""
    old, new = int(header[1]), int(header[3])
    old_end, new_end = old + int(header[2] or 1), new + int(header[4] or 1)
    while (old < old_end or new < new_end) and (line := next(source, None)) is not None:
        sign = line[:1] or " "
        if sign not in "+- ":
            yield line, (" ", 0)
            continue
        yield line[1:], (sign, old if sign == "-" else new)
        old, new = old + (sign != "+"), new + (sign != "-")


def _batches(hunk: Iterator[tuple[str, Line]]) -> Iterator[tuple[str, tuple[Line, ...]]]:
    texts: list[str] = []
    signs: list[Line] = []
    size = 0
    for text, (sign, number) in hunk:
        for part in [text] if len(text) < PIECE else [each.removesuffix("\n") for each in slices(text)]:
            if texts and (len(texts) >= LINES or size + len(part) > PIECE):
                yield "\n".join(texts), tuple(signs)
                texts, signs, size = [], [], 0
            texts.append(part)
            signs.append((sign, number))
            size, number = size + len(part), 0
    if texts:
        yield "\n".join(texts), tuple(signs)


def draw_hunk(text: str, width: int, signs: tuple[Line, ...], path: str, digits: int) -> list[Row]:
    texts = text.split("\n")
    # In a CRLF file the CR is noise. Where only some lines have one, it may be the change.
    if all(each.endswith("\r") for each in texts):
        texts = [each[:-1] for each in texts]
    texts = [visible(each).expandtabs(TAB) for each in texts]
    spans: dict[int, list[Span] | tuple[Span, ...]] = {}
    for other in "+-":
        side = [index for index, (sign, _) in enumerate(signs) if sign != other]
        spans |= zip(side, lines(highlight("\n".join(texts[index] for index in side), path)), strict=False)
    for removed, added in _pairs(signs):
        start = len(commonprefix([texts[removed], texts[added]]))  # noqa: RUF071
        same_end = len(commonprefix([texts[removed][start:][::-1], texts[added][start:][::-1]]))  # noqa: RUF071
        if texts[added][:start].strip() or same_end > 1:
            for index, look in ((removed, "words-removed"), (added, "words-added")):
                spans[index] = marked(spans[index], start, len(texts[index]) - same_end, look)
    rows = []
    for index, (sign, number) in enumerate(signs):
        colour, change = SIGNS.get(sign, ("muted", ""))
        first = (f" {number or '':>{digits}} {sign} ", f"trim {colour}")
        line = prefixed(wrap(spans[index], width - digits - 5), first, ("↪ ".rjust(digits + 4), "trim muted"))
        rows += filled(line, width, f"on-diff-{change}") if change else line
    return rows


def _pairs(signs: tuple[Line, ...]) -> Iterator[tuple[int, int]]:
    """Removed lines and the added lines that replace them, where there are as many of each."""
    before: list[int] = []
    for sign, group in groupby(range(len(signs)), lambda index: signs[index][0]):
        run = list(group)
        if sign == "+" and len(run) == len(before):
            yield from zip(before, run, strict=True)
        before = run if sign == "-" else []
