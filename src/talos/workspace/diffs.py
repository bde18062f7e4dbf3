"""The difference between two texts, as a unified diff."""

import difflib
import re
from typing import NamedTuple

CONTEXT = 3
MAX_COMPARED_LINES = 10_000
"""Matching lines takes more than linear time, so a longer changed stretch is shown as replaced whole."""


class Diff(NamedTuple):
    text: str
    added: int
    removed: int

    @property
    def tally(self) -> str:
        return f"+{self.added} -{self.removed}"


def unified(name: str, before: str | None, after: str | None) -> Diff:
    """None stands for no file."""
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text or "") for text in (before, after))
    start, end = common_ends(old, new)
    skipped, kept = max(start - CONTEXT, 0), max(end - CONTEXT, 0)
    old, new = old[skipped : len(old) - kept], new[skipped : len(new) - kept]
    if min(len(old), len(new)) > MAX_COMPARED_LINES:
        lines = [f"@@ -1,{len(old)} +1,{len(new)} @@\n", *(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    else:
        lines = list(difflib.unified_diff(old, new, n=CONTEXT))[2:]

    def finished(line: str) -> str:
        if line.startswith("@@"):
            return re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + skipped), line)
        return line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"

    sides = (
        "/dev/null" if text is None else f"{side}/{name.lstrip('/')}" for side, text in (("a", before), ("b", after))
    )
    header = "--- {}\n+++ {}\n".format(*sides)
    signs = [line[0] for line in lines]
    return Diff(header + "".join(map(finished, lines)), signs.count("+"), signs.count("-"))


def common_ends(old: list[str], new: list[str]) -> tuple[int, int]:
    """How many items the two share at the start, and how many more at the end."""
    most = min(len(old), len(new))
    start = next((index for index in range(most) if old[index] != new[index]), most)
    return start, next((index for index in range(most - start) if old[-1 - index] != new[-1 - index]), most - start)
