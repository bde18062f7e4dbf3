"""The trail: the files read and changed, the commands and their outcomes, and the names in use, from tool records."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from talos.context.assemble import Placed
from talos.context.estimate import clip, estimate
from talos.context.notes.names import Scores, names_in
from talos.context.notes.render import render_touch
from talos.core.entries import Touch

COMMANDS = 12
_RANK = {"change": 0, "attachment": 0, "command": 1, "read": 2}


def touches(earlier: Iterable[Touch], leaving: Sequence[Placed], mentions: Sequence[set[str]]) -> list[Touch]:
    """One for each file or command, oldest first, with every name seen there. A file once changed stays so."""
    trail = {(touch.kind == "command", touch.subject): touch for touch in earlier}
    for placed, names in zip(leaving, mentions, strict=False):
        for touch in _touches_of(placed, names):
            key = (touch.kind == "command", touch.subject)
            if before := trail.pop(key, None):
                kept = before if before.kind == "change" and touch.kind == "read" else touch
                touch = replace(kept, names=tuple({*before.names, *touch.names}))
            trail[key] = touch
    return list(trail.values())


def fit_trail(trail: Sequence[Touch], tokens: int) -> list[Touch]:
    """Changed files first, then the latest commands, then the latest reads; their names are not yet counted."""
    commands = [touch for touch in trail if touch.kind == "command"]
    stale = set(commands[:-COMMANDS])
    chosen: set[Touch] = set()
    for touch in sorted(trail, key=lambda each: (_RANK[each.kind], -each.entry)):
        cost = estimate(render_touch(replace(touch, names=())))
        if touch not in stale and cost <= tokens:
            tokens -= cost
            chosen.add(touch)
    return [touch for touch in trail if touch in chosen]


def place_names(trail: Sequence[Touch], scores: Scores, tokens: int) -> tuple[tuple[Touch, ...], tuple[str, ...]]:
    """The names most in use, each under the last file that held it, and those of no file apart."""
    homes = {name: n for n, touch in enumerate(trail) for name in touch.names}
    placed: dict[int | None, list[str]] = {}
    for name in sorted(scores, key=lambda name: (-scores[name], name)):
        tokens -= estimate(f" {name}")
        if tokens < 0:
            break
        placed.setdefault(homes.get(name), []).append(name)
    named = tuple(replace(touch, names=tuple(placed.get(n, ()))) for n, touch in enumerate(trail))
    return named, tuple(placed.get(None, ()))


def _touches_of(placed: Placed, names: set[str]) -> Iterable[Touch]:
    for attachment in placed.original.attachments:
        yield Touch("attachment", attachment.name, "", placed.id, tuple(names_in(attachment.text)))
    for result in placed.message.results:
        trace = result.trace
        if trace.kind == "command":
            yield Touch("command", clip(" ".join(trace.subject.split()), 50), trace.outcome, placed.id)
        elif (trace.kind == "read" or trace.kind == "change") and not result.error:
            yield Touch(trace.kind, trace.subject, trace.outcome, placed.id, tuple(names | names_in(trace.detail)))
        if trace.kind == "command":
            changed = (line[6:] for line in trace.detail.splitlines() if line.startswith("+++ b/"))
            yield from (Touch("change", path, "by a command", placed.id) for path in changed)
