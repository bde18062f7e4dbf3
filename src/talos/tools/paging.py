"""Fitting what `recall` and `lookup` found into one result, so that it is never capped in its turn."""

from collections.abc import Sequence

from talos.core.errors import ToolError
from talos.tools.wording import counted

FOOTER = 100
"""Characters kept for the line that says how to go on."""


def page(heading: str, text: str, offset: int, cap: int, opener: str) -> tuple[str, str]:
    """The text from `offset` on, and a few words on how much that is. `opener` is the call up to its offset.

    A negative offset counts from the end.
    """
    if offset >= max(len(text), 1):
        raise ToolError(f"The text has only {len(text):,} characters. Give a smaller offset.")
    start = max(len(text) + offset, 0) if offset < 0 else offset
    end = start + max(cap - len(heading) - FOOTER, FOOTER)
    if start == 0 and end >= len(text):
        return f"{heading}\n{text}", f"{len(text):,} characters"
    if end < len(text):
        end = text.rfind("\n", (start + end) // 2, end) + 1 or end
    end = min(end, len(text))
    more = f" Next: {opener}, offset={end})" if end < len(text) else ""
    extent = f"{start:,}-{end:,} of {len(text):,}"
    return f"{heading}\n{text[start:end]}\n[Characters {extent}.{more}]", extent


def listing(lines: Sequence[str], footer: str, cap: int) -> tuple[str, str]:
    """As many of the matches as fit, best first, and their count in words."""
    room = cap - len(footer) - 1
    kept = [lines[0][:room]]
    for line in lines[1:]:
        if sum(map(len, kept)) + len(kept) + len(line) <= room:
            kept.append(line)
    return "\n".join([*kept, footer]), counted(len(kept), "match", "matches")
