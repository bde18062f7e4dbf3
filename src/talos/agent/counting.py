"""Replacing estimates with counts, from the server where it can count and else from the tokenizer."""

import time

from talos.agent.session import Session
from talos.context.estimate import text_of
from talos.context.meter import Count
from talos.core.messages import says
from talos.settings.folders import folder
from talos.store import counts

LARGE = 1_000
"""Characters. Shorter text is not worth the tokenizer."""


async def count(session: Session) -> None:
    """Does nothing where the measure is already a count."""
    prompt, measure, link = session.prompt, session.reading.measure, session.link
    if measure.source != "estimate" and not measure.stale:
        return
    if link:
        open_ended = not prompt.history or prompt.history[-1].message.role == "assistant"
        request = prompt.request(session.budget.reserve, session.chat, then=says("user", ".") if open_ended else None)
        if tokens := await link.provider.count(request):
            last = max((placed.id for placed in prompt.history), default=0)
            if prompt.rewrite is session.prompt.rewrite:
                session.meter.count = Count(prompt.rewrite, last, tokens, link.info.source, time.time())
                session.measured()
            return
    await tokenize(session)


async def tokenize(session: Session) -> None:
    """The large texts that nobody has counted: the preamble, the notes and attachments. Each is counted once."""
    from talos.context import tokenizer

    prompt = session.prompt
    texts = [item.text for item in session.meter.fixed(prompt)]
    texts += [text_of(each) for placed in prompt.history for each in placed.message.attachments]
    texts = [text for text in texts if len(text) >= LARGE]
    known = await session.db.run(counts.known, texts)
    if new := [text for text in texts if text not in known]:
        found = await tokenizer.tokenize(new, folder("cache"), session.settings.offline)
        counted = dict(zip(new, found, strict=True)) if found else {}
        await session.db.run(counts.keep, counted)
        known |= counted
    if known != session.meter.tokenized:
        session.meter.learn(known)
        session.measured()
