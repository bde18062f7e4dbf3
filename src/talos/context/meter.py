"""The size of a prompt: the last real count, and a calibrated estimate of what came after it."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Literal

from talos.context.assemble import Placed, Prompt, render_notices, told_facts
from talos.context.budget import Budget
from talos.context.estimate import FRAME, beside_text, estimate, schemas, text_of
from talos.core.entries import Rewrite
from talos.core.measure import Item, Kind, Measure, Share
from talos.core.messages import UNDERSTOOD, Frozen, Message, Part, Receipt

COSTLY = 5_000
"""A preamble is pointed out from this many tokens, or from a quarter of the window."""
_PRIOR = 3_000


class Count(Frozen, frozen=True):
    """A server's count of a prompt up to and including entry `last`."""

    rewrite: Rewrite
    last: int
    tokens: int
    source: Literal["provider", "engine"]
    at: float
    exact: bool = True


class Reading(Frozen, frozen=True):
    measure: Measure
    sizes: tuple[int, ...]
    """The tokens of each message of the history."""
    fixed: tuple[Item, ...]
    """What comes before the history."""
    raw: int
    """The whole prompt by our own uncalibrated estimate."""
    factor: float
    """This model's tokens for one of ours."""
    told: dict[int, int]
    """The tokens of new facts, by the entry that they ride on; 0 for those that still wait for one."""

    @property
    def lasting(self) -> int:
        """The tokens that no compaction can save: the preamble and the facts."""
        return sum(item.tokens for item in self.fixed if item.kind != "notes")

    @property
    def fits(self) -> bool:
        return self.measure.tokens <= self.measure.usable


class Meter:
    """Remembers the sizes of the texts in the prompt, so that a new message costs only its own estimate."""

    def __init__(self) -> None:
        self.count: Count | None = None
        """From a counting endpoint, or from an overflow."""
        self.tokenized: dict[str, int] = {}
        """The tokenizer's counts of large texts."""
        self._parts: dict[int, tuple[Message, int]] = {}
        self._fixed: tuple[object, tuple[Item, ...]] = (None, ())

    def learn(self, counts: dict[str, int]) -> None:
        """Take the tokenizer's counts in place of the earlier ones."""
        self.tokenized, self._parts, self._fixed = counts, {}, (None, ())

    def read(self, prompt: Prompt, budget: Budget, receipts: Sequence[Receipt] = ()) -> Reading:
        """`receipts` are the chat's latest, which calibrate a prompt that has not been counted."""
        fixed = self.fixed(prompt)
        self._parts = {placed.id: self._sized(placed) for placed in prompt.history if placed.id}
        raws = [self._parts[p.id][1] if p.id else self._sized(p)[1] for p in prompt.history]
        pending = estimate(render_notices(prompt.pending)) if prompt.pending else 0
        raw_fixed = sum(item.tokens for item in fixed)
        raw = raw_fixed + sum(raws) + pending

        earlier = next((r for r in reversed(receipts) if _is_count(r, prompt) and r.purpose == "chat"), None)
        overall = _sane((earlier.usage.input or 0) / earlier.estimate) if earlier and earlier.estimate else 1.0
        counts = list(self._counts(prompt, raws, overall))
        factor = _calibrate(prompt, raws, overall)
        if counts:
            count = max(counts, key=lambda each: (each.last, each.exact))
            later = (size for placed, size in zip(prompt.history, raws, strict=True) if placed.id > count.last)
            guessed = round((sum(later) + pending) * factor)
            tokens = count.tokens + guessed
        else:
            count, guessed = None, round(raw * overall)
            tokens = guessed

        # What the server counts beyond the text that we know, such as hidden reasoning, belongs to the messages.
        known = round(raw_fixed * min(overall, tokens / max(raw, 1))) if raws else tokens - round(pending * factor)
        shares = _spread([item.tokens for item in fixed], known)
        fixed = tuple(Item(i.kind, i.label, i.text, share) for i, share in zip(fixed, shares, strict=True))
        *sizes, waiting = _spread([*raws, pending], tokens - known)
        rows: dict[tuple[str, Kind], int] = {}
        for item in fixed:
            name = "Engine and tools" if item.kind == "engine" else item.label
            rows[name, item.kind] = rows.get((name, item.kind), 0) + item.tokens
        told, results = {0: _part(told_facts(prompt.pending), pending, waiting)}, 0
        for placed, ours, size in zip(prompt.history, raws, sizes, strict=True):
            if placed.facts:
                told[placed.id] = _part(placed.facts, ours, size)
            if placed.message.role == "tool":
                results += size - told[placed.id] if placed.facts else size
        if prompt.facts:
            rows["Facts", "facts"] = rows.get(("Facts", "facts"), 0) + sum(told.values())
        rows["Messages", "messages"] = sum(sizes) + waiting - results - sum(told.values())
        rows["Tool results", "results"] = results
        preamble = sum(item.tokens for item in fixed if item.kind not in ("facts", "notes"))
        measure = Measure(
            tokens=tokens,
            window=budget.window,
            reserved=budget.reserve,
            source=count.source if count else "estimate",
            stale=bool(guessed or not count.exact) if count else earlier is not None,
            blocks=tuple(Share(name, size, kind) for (name, kind), size in rows.items()),
            usable=budget.usable_with(guessed / max(tokens, 1)),
            threshold=budget.threshold if budget.settings.enabled and not prompt.rewrite.resting else None,
            window_source=budget.info.window_source,
            preamble=preamble,
            costly=preamble >= min(COSTLY, budget.window // 4),
            counted_at=count.at if count else None,
        )
        return Reading(measure, tuple(sizes), fixed, raw, factor, told)

    def fixed(self, prompt: Prompt) -> tuple[Item, ...]:
        """What comes before the history, with uncalibrated sizes."""
        if self._fixed[0] is not prompt.rewrite:
            preamble = prompt.rewrite.preamble
            texts: list[tuple[Kind, str, str]] = [("engine", "Tools", schemas(preamble.tools))]
            texts += [(block.kind, block.name, block.text) for block in preamble.blocks]
            texts += [("examples", "Examples", "\n\n".join(f"{m.role}: {m.text}" for m in preamble.examples))]
            texts += [("facts", "Facts", prompt.facts_text)]
            texts += [("notes", f"Notes (v{prompt.rewrite.version})", prompt.notes_text)]
            frames = {"facts": 2 * FRAME + estimate(UNDERSTOOD.text), "examples": FRAME * len(preamble.examples)}
            frames["notes"] = FRAME if prompt.facts_text else frames["facts"]
            items = (
                Item(kind, name, text, self._size(text) + frames.get(kind, 0)) for kind, name, text in texts if text
            )
            self._fixed = (prompt.rewrite, tuple(items))
        return self._fixed[1]

    def part(self, part: Part) -> int:
        return self._size(text_of(part)) + beside_text(part)

    def _size(self, text: str) -> int:
        return self.tokenized.get(text) or estimate(text)

    def _sized(self, placed: Placed) -> tuple[Message, int]:
        known = self._parts.get(placed.id)
        if known and (known[0] is placed.message or known[0] == placed.message):
            return known
        return placed.message, sum(map(self.part, placed.message.parts))

    def _counts(self, prompt: Prompt, raws: Sequence[int], factor: float) -> Iterator[Count]:
        if self.count and self.count.rewrite == prompt.rewrite:
            yield self.count
        for placed, raw in zip(reversed(prompt.history), reversed(raws), strict=True):
            if receipt := _receipt_of(placed, prompt):
                output, exact = _output(receipt, raw * factor)
                tokens = (receipt.usage.input or 0) + output
                yield Count(prompt.rewrite, placed.id, tokens, receipt.source, placed.at, exact)
                return


def _is_count(receipt: Receipt, prompt: Prompt) -> bool:
    """Some servers report zero where they mean that they did not count."""
    return bool(receipt.usage.input) and receipt.model == prompt.rewrite.model


def _receipt_of(placed: Placed, prompt: Prompt) -> Receipt | None:
    receipt = placed.message.receipt
    return receipt if receipt and receipt.rewrite == prompt.rewrite_id and _is_count(receipt, prompt) else None


def _output(receipt: Receipt, estimated: float) -> tuple[int, bool]:
    """A reply's tokens, and whether they are as reported. Some streams report only their first few."""
    reported = receipt.usage.output or 0
    return (reported, True) if reported and reported * 2 + 4 * FRAME >= estimated else (round(estimated), False)


def _calibrate(prompt: Prompt, raws: Sequence[int], overall: float) -> float:
    """How the server counted what was added between a reply and the next request, which no fixed overhead distorts."""
    real, ours = _PRIOR * overall, _PRIOR
    before: int | None = None
    added = 0
    for placed, raw in zip(prompt.history, raws, strict=True):
        if receipt := _receipt_of(placed, prompt):
            counted = receipt.usage.input or 0
            if before is not None and added and (counted - before) / added == _sane((counted - before) / added):
                real, ours = real + counted - before, ours + added
            before, added = counted + _output(receipt, raw * overall)[0], 0
        else:
            added += raw
    return real / ours


def _sane(factor: float) -> float:
    """No tokenizer is further from ours than this, so a ratio beyond it has another cause."""
    return min(max(factor, 0.6), 2.0)


def _part(text: str, raw: int, tokens: int) -> int:
    """The share of `tokens` that falls to a text, in something that we estimated at `raw`."""
    return min(tokens, tokens * estimate(text) // max(raw, 1))


def _spread(weights: Sequence[int], total: int) -> list[int]:
    """Whole numbers in those proportions that add up to `total`."""
    whole = sum(weights) or 1
    marks = [0, *(total * reached // whole for reached in accumulate(weights))]
    return [marks[n + 1] - marks[n] for n in range(len(weights))]
