"""The results in use: those passages of compacted tool output that the recent calls drew on."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from talos.context.assemble import Placed
from talos.context.estimate import estimate
from talos.context.notes.names import Scores, fade, names_in
from talos.core.entries import Excerpt
from talos.core.messages import Frozen

PASSAGE = 900
"""Characters, about 25 lines of code."""
GAP = "[…]\n"


class _Passage(Frozen, frozen=True):
    entry: int
    place: int
    label: str
    text: str
    score: float


def results_in_use(
    earlier: Iterable[Excerpt], history: Sequence[Placed], cut: int, scores: Scores, tokens: int
) -> tuple[Excerpt, ...]:
    """The passages that are densest in names in use, above all from the files being worked on."""
    focus = _focus(history)
    sources = [(excerpt, len(history)) for excerpt in earlier]
    sources += [(each, len(history) - n) for n, placed in enumerate(history[:cut]) for each in _excerpts(placed)]
    passages = []
    for excerpt, age in sources:
        kind, _, subject = excerpt.label.partition(" ")
        heat = (0.1 + focus[subject]) * (1 if kind != "output" else 0.3)
        for place, text in enumerate(_passages(excerpt.text)):
            drawn = sum(math.log1p(scores[name]) for name in names_in(text))
            score = heat * (0.3 + fade(age)) * math.sqrt(0.2 + drawn)
            if drawn or focus[subject]:
                passages.append(_Passage(excerpt.entry, place, excerpt.label, text, score))

    chosen: list[_Passage] = []
    held: set[str] = set()
    headed: set[int] = set()
    for passage in sorted(passages, key=lambda each: (-each.score, -each.entry)):
        lines = {line.lstrip("0123456789+-→:| \t") for line in passage.text.splitlines()} - {""}
        cost = estimate(passage.text) + (2 if passage.entry in headed else estimate(passage.label) + 6)
        if cost <= tokens and len(lines - held) * 3 > len(lines):
            tokens -= cost
            held |= lines
            headed.add(passage.entry)
            chosen.append(passage)
    chosen.sort(key=lambda each: (each.entry, each.place))
    return tuple(_join(list(group)) for _, group in groupby(chosen, lambda each: each.entry))


def _focus(history: Sequence[Placed]) -> Scores:
    """Files by how much recent work was done on them."""
    focus: dict[str, float] = {}
    for age, placed in enumerate(reversed(history)):
        for result in placed.message.results:
            if weight := {"change": 1.0, "read": 0.5}.get(result.trace.kind):
                focus[result.trace.subject] = focus.get(result.trace.subject, 0) + weight * fade(age)
    return defaultdict(float, {subject: math.sqrt(heat) for subject, heat in focus.items()})


def _excerpts(placed: Placed) -> Iterator[Excerpt]:
    for result in placed.original.results:
        trace = result.trace
        if placed.dropped or not placed.id or trace.kind == "plan":
            continue
        if trace.kind == "change":
            yield Excerpt(placed.id, trace.detail, f"change {trace.subject}")
        else:
            label = f"read {trace.subject}" if trace.kind == "read" else f"output {trace.subject or result.name}"
            yield Excerpt(placed.id, result.text, " ".join(label.split())[:200])


def _passages(text: str) -> Iterator[str]:
    lines: list[str] = []
    size = 0
    for line in text.splitlines(keepends=True):
        lines.append(line)
        size += len(line)
        if size >= PASSAGE or line == GAP:
            yield "".join(lines)
            lines, size = [], 0
    if lines:
        yield "".join(lines)


def _join(passages: Sequence[_Passage]) -> Excerpt:
    text, place = "", passages[0].place
    for passage in passages:
        text += (GAP if passage.place != place and not text.endswith(GAP) else "") + passage.text
        place = passage.place + 1
    return Excerpt(passages[0].entry, text.removesuffix(GAP).rstrip("\n"), passages[0].label)
