"""A version's parts that need no model, gathered from the messages that leave and from the version before."""

from collections.abc import Sequence

from msgspec.structs import replace

from talos.context.assemble import Placed, Prompt
from talos.context.estimate import clip, estimate
from talos.context.notes.names import names_in, usage, words_of
from talos.context.notes.render import render_result, render_touch, render_words
from talos.context.notes.results import results_in_use
from talos.context.notes.trail import fit_trail, place_names, touches
from talos.core.entries import Excerpt, Version

NAMES = 6_000
LEAST = 120
"""However small the allowance, the user's words and the changed files each get this many tokens."""


def gather(prompt: Prompt, cut: int, tokens: int, request_tokens: int) -> Version:
    """A version without its number or summary, for the first `cut` messages, in about `tokens`."""
    before = prompt.version or Version(0, 0, "", "")
    history, leaving = prompt.history, [placed for placed in prompt.history[:cut] if placed.id]
    mentions = [names_in(words_of(placed.message)) for placed in history]
    inherited = [*before.names, *(name for touch in before.trail for name in touch.names)]
    inherited += names_in("\n".join(each.text for each in before.results))
    scores = usage(history, mentions, inherited)

    said = [Excerpt(placed.id, _own_words(placed)) for placed in leaving if placed.message.role == "user"]
    request = ""
    if cut == len(history) or history[cut].message.role != "user":
        request = clip(said[-1].text, request_tokens) if said else before.request
    words = _fit_words([*before.words, *said], max(LEAST, tokens // 10))
    trail = fit_trail(touches(before.trail, history[:cut], mentions), max(LEAST, tokens // 14))
    lines = [*map(render_words, words), *(render_touch(replace(touch, names=())) for touch in trail)]
    tokens -= estimate("\n".join(lines))
    results = results_in_use(before.results, history, cut, scores, tokens * 3 // 4)
    quoted = "\n".join(map(render_result, results))
    for name in names_in("\n".join([*lines, quoted])).union(*mentions[cut:]):
        scores.pop(name, None)
    named, others = place_names(trail, scores, min(NAMES, tokens // 3, tokens - estimate(quoted)))

    plans = [r.trace.detail for placed in leaving for r in placed.message.results if r.trace.kind == "plan"]
    return Version(
        number=0,
        through=leaving[-1].id,
        summary="",
        strategy="",
        messages=before.messages + len(leaving),
        dropped=len(leaving),
        trail=named,
        names=others,
        words=words,
        results=results,
        plan=clip(next(filter(None, reversed(plans)), before.plan), max(LEAST, tokens // 10)),
        request=request,
    )


def _own_words(placed: Placed) -> str:
    """What the user typed, without the notices that ride on it, unless they have dropped it from the context."""
    if placed.dropped and not placed.original.attachments:
        return "(dropped)"
    return placed.original.text or "(attachments only)"


def _fit_words(said: Sequence[Excerpt], tokens: int) -> tuple[Excerpt, ...]:
    """The first message, which set the task, and the latest ones. Long ones are clipped, so that more of them fit."""
    each = max(40, tokens // max(3, min(len(said), 10)))
    kept = []
    for excerpt in [*said[:1], *reversed(said[1:])]:
        excerpt = replace(excerpt, text=clip(excerpt.text, each))
        tokens -= estimate(render_words(excerpt))
        if tokens < 0:
            break
        kept.append(excerpt)
    return tuple(sorted(kept, key=lambda excerpt: excerpt.entry))
