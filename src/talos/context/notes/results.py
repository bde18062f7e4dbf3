"""The results in use: those passages of compacted tool output that the recent calls drew on."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from talos.context.assemble import Placed
from talos.context.estimate import estimate
from talos.context.notes.names import Scores, fade, names_in
from talos.core.entries import Excerpt
from talos.core.messages import Frozen, Trace

PASSAGE = 600
"""Characters, about 15 lines of code."""
LEAST_SCORE = 0.15
GAP = "[…]\n"
_LINE_NUMBER = re.compile(r"^ *\d+[→\t]", re.MULTILINE)
_FILE = re.compile(r"[\w.-]+\.[A-Za-z]{1,5}(?![\w./(-])|\b[A-Z]\w+file\b")
_DISTINCT = 12
"""Characters. A shorter line, such as a closing brace, says nothing of where it is from."""


class _Passage(Frozen, frozen=True):
    entry: int
    place: int
    label: str
    text: str
    score: float


def results_in_use(
    earlier: Iterable[Excerpt], history: Sequence[Placed], cut: int, scores: Scores, tokens: int
) -> tuple[Excerpt, ...]:
    """Passages of the files being worked on, above all what the agent wrote there, and those dense in names in use.

    The weights were tuned with bench/replay.py.
    """
    focus, removed = _focus(history), _removed(history)
    sources = [(excerpt, len(history)) for excerpt in earlier]
    sources += [(each, len(history) - n) for n, placed in enumerate(history[:cut]) for each in _excerpts(placed)]
    passages = []
    for excerpt, age in sources:
        files = _files(excerpt.label)
        heat = 0.05 + sum(math.sqrt(focus[file]) for file in files) / len(files) if files else 0.015
        heat *= (1 + fade(age)) * (2 if excerpt.label.startswith("change ") else 1)
        stale = {line for file in files for line, entry in removed[file].items() if entry > excerpt.entry}
        for place, text in enumerate(_passages(excerpt.text, stale)):
            drawn = sum(math.log1p(scores[name]) for name in names_in(text))
            score = heat * (0.2 + drawn) ** 0.3
            if score >= LEAST_SCORE:
                passages.append(_Passage(excerpt.entry, place, excerpt.label, text, score))

    chosen: list[_Passage] = []
    held = {line.strip() for placed in history[cut:] for each in _excerpts(placed) for line in each.text.splitlines()}
    headed: set[int] = set()
    for passage in sorted(passages, key=lambda each: (-each.score, -each.entry)):
        lines = {line.strip() for line in passage.text.splitlines()}
        cost = estimate(passage.text) + (2 if passage.entry in headed else estimate(passage.label) + 6)
        if cost <= tokens and sum(map(len, lines - held)) * 3 > sum(map(len, lines)):
            tokens -= cost
            held |= lines
            headed.add(passage.entry)
            chosen.append(passage)
    chosen.sort(key=lambda each: (each.entry, each.place))
    return tuple(_join(list(group)) for _, group in groupby(chosen, lambda each: each.entry))


def _files(subject: str) -> set[str]:
    """By their last part, since a command may name a file from another folder."""
    return set(_FILE.findall(subject[:500]))


def _traces(history: Sequence[Placed]) -> Iterator[tuple[int, int, Trace]]:
    """With the entry and the age of each, oldest first."""
    for n, placed in enumerate(history):
        yield from ((placed.id, len(history) - n, result.trace) for result in placed.message.results)


def _focus(history: Sequence[Placed]) -> Scores:
    """Files by how much recent work was done on them."""
    focus: Scores = defaultdict(float)
    for _, age, trace in _traces(history):
        for file in (files := _files(trace.subject)):
            focus[file] += (1 if trace.kind == "change" else 0.3 / len(files)) * (0.05 + fade(age))
    return focus


def _removed(history: Sequence[Placed]) -> defaultdict[str, dict[str, int]]:
    """For each file, the lines that a change took out, with its entry. Quoting one would make an edit fail."""
    removed: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for entry, _, trace in _traces(history):
        for file in _files(trace.subject) if trace.kind == "change" else ():
            lines = (line[1:].strip() for line in trace.detail.splitlines() if line[:1] == "-")
            removed[file] |= {line: entry for line in lines if len(line) >= _DISTINCT}
    return removed


def _excerpts(placed: Placed) -> Iterator[Excerpt]:
    for result in placed.original.results:
        trace = result.trace
        if placed.dropped or not placed.id or trace.kind == "plan":
            continue
        if trace.kind == "change":
            yield Excerpt(placed.id, _as_left(trace.detail), f"change {trace.subject}")
        else:
            label = f"read {trace.subject}" if trace.kind == "read" else f"output {trace.subject or result.name}"
            yield Excerpt(placed.id, _LINE_NUMBER.sub("", result.text), " ".join(label.split())[:200])


def _as_left(diff: str) -> str:
    """The lines of a diff that the file then held."""
    lines = diff[diff.find("\n@@") + 1 :].splitlines(keepends=True)
    return "".join(GAP if line[0] == "@" else line[1:] for line in lines if line[0] in "@ +").removeprefix(GAP)


def _passages(text: str, stale: set[str]) -> Iterator[str]:
    lines: list[str] = []
    size = 0
    for line in text.splitlines(keepends=True):
        line = GAP if line.strip() in stale else line
        if line != GAP or lines[-1:] != [GAP]:
            lines.append(line)
        size += len(line)
        if size >= PASSAGE:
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
