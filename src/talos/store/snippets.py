"""The line of a passage that shows why a search found it."""

import re
from functools import lru_cache

from talos.core.messages import Frozen
from talos.documents.display import one_line
from talos.store.terms import BREAK, atoms, fold

LENGTH = 200
LEAD = 40
"""How much is shown before the first match."""


class Snippet(Frozen, frozen=True):
    text: str
    marks: tuple[tuple[int, int], ...] = ()
    """The start and end of each match in `text`."""


def snippet(passage: str, query: str) -> Snippet:
    """The stretch that holds the most different words of the query."""
    text = one_line(passage.replace(BREAK, ""))
    plain = text.lower() if text.isascii() else "".join(map(_fold_character, text))
    matches = [match for match in _pattern(query).finditer(plain) if _starts_word(text, match.start())]

    def worth(first: int) -> int:
        end = matches[first].start() + LENGTH - LEAD
        return sum(map(len, {match[0] for match in matches[first : first + 20] if match.start() < end}))

    best = matches[max(range(len(matches)), key=worth)].start() if matches else 0
    start = max(0, min(best - LEAD, len(text) - LENGTH))
    if start and (space := text.find(" ", start, best)) >= 0:
        start = space + 1
    end = start + LENGTH
    before, after = "…" * (start > 0), "…" * (end < len(text))
    shift = len(before) - start
    marks = ((each.start() + shift, min(each.end(), end) + shift) for each in matches if start <= each.start() < end)
    return Snippet(before + text[start:end] + after, tuple(marks))


@lru_cache(8)
def _pattern(query: str) -> re.Pattern[str]:
    """The whole query, else any piece of it. A long word may end differently, since the index holds stems."""
    pieces = sorted(map(fold, atoms(query)), key=len, reverse=True)
    stems = (f"{re.escape(piece[: max(4, len(piece) - 3)])}[a-z]{{1,4}}" for piece in pieces if len(piece) > 4)
    whole = [fold(one_line(query))] if one_line(query) else []
    return re.compile("|".join([*map(re.escape, whole + pieces), *stems]) or "(?!)")


@lru_cache(8192)
def _fold_character(character: str) -> str:
    """Always one character, so that positions hold."""
    return fold(character)[:1] or character


def _starts_word(text: str, at: int) -> bool:
    return at == 0 or not (text[at].islower() and text[at - 1].lower() != text[at - 1].upper())
