"""Handing the work to a fresh chat, which starts from this one's facts and a summary that the user has edited."""

from sqlite3 import Connection

from talos.agent.session import Session
from talos.context.estimate import estimate
from talos.context.strategies import prompt_text
from talos.core.entries import Rewrite, Version
from talos.core.errors import TalosError
from talos.documents.display import well_formed
from talos.store import log


async def draft(session: Session, goal: str) -> str:
    prompt, reading = session.prompt, session.reading
    if not prompt.history and not prompt.version:
        raise TalosError("This chat is empty, so there is nothing to hand off.")
    focus = f"what a fresh chat needs in order to do this: {goal}" if goal.strip() else ""
    instruction = prompt_text("summary", session.budget.summary // 2, focus)
    return await session.summariser.about_chat(instruction, prompt, reading, len(prompt.history), lambda _: None)


async def hand_off(session: Session, summary: str, goal: str) -> int:
    """The new chat's id."""
    session.budget.check_summary(summary)
    origin = f"This chat goes on from chat {session.chat}, which recall can search."
    text = well_formed(f"{origin}\n\n{summary.strip()}")
    fresh = await session.briefing.afresh()
    before, after = session.reading.measure.tokens, session.reading.lasting + estimate(text)
    version = Version(1, 0, text, "handoff", fresh["model"], 0, 0, before, after, well_formed(goal))
    rewrite = Rewrite("start", facts=session.prompt.facts, version=1, **fresh)

    def create(connection: Connection) -> int:
        chat = log.create_chat(connection, session.project.root, session.chat)
        log.append(connection, chat, [version, rewrite], after=0)
        return chat

    return await session.db.run(create)
