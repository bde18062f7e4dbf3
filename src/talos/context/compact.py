"""The decisions of a compaction, none of which needs a model, a disk or a clock."""

from msgspec.structs import replace

from talos.context.assemble import Prompt
from talos.context.budget import Budget
from talos.context.cut import choose_cut, cut_points
from talos.context.estimate import estimate
from talos.context.meter import Reading
from talos.context.notes.gather import gather
from talos.context.strategies import Job, Outcome
from talos.core.entries import Version
from talos.core.errors import TalosError
from talos.documents.display import well_formed

NOTHING_TO_GAIN = "There is nothing to gain: the chat is too short to compact."
_HEADINGS = 150
"""Tokens that the notes spend on their own labels."""


def plan_cut(prompt: Prompt, reading: Reading, budget: Budget, needed: bool) -> int:
    """How many messages leave; 0 if that would gain nothing. `needed` says that the next request does not fit."""
    room = budget.usable - reading.lasting - budget.summary - _HEADINGS - budget.notes // 8
    cut = choose_cut(prompt.history, reading.sizes, budget, room if needed else budget.window)
    return cut if sum(reading.sizes[:cut]) > (0 if prompt.version else _HEADINGS // 2) else 0


def make_version(prompt: Prompt, reading: Reading, job: Job, outcome: Outcome) -> Version:
    """A strategy's outcome with the parts that need no model, which take under half of what they stand for."""
    budget, cut = job.budget, job.cut
    if outcome.cut is not None:
        allowed = [*cut_points(job.history), job.cut]
        cut = min((each for each in allowed if each >= outcome.cut), default=max(allowed))
    if not any(placed.id for placed in job.history[:cut]):
        raise TalosError(NOTHING_TO_GAIN)
    summary = well_formed(outcome.summary).strip()
    written, left = round(estimate(summary) * reading.factor), sum(job.sizes[:cut])
    if written > left + estimate(job.summary) * reading.factor:
        raise TalosError("The summary was refused: it is longer than the messages that it stands for.")
    staying = reading.lasting + written + sum(job.sizes[cut:])
    free = budget.usable - staying - _HEADINGS
    gain = min(reading.measure.tokens, budget.threshold) - staying
    tokens = min(budget.notes, free * 2 // 3, round(gain * budget.notes_share))
    parts = gather(prompt, cut, round(max(tokens, 0) / reading.factor), max(200, min(budget.recent, free // 3)))
    return replace(parts, summary=summary, focus=job.focus)
