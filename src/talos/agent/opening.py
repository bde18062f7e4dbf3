"""Opening a session: the project, its settings, the chat to resume and the model to use."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Literal

from talos.agent.link import Link
from talos.agent.session import Session
from talos.settings.load import load_settings
from talos.settings.schema import Settings
from talos.store import log
from talos.workspace.project import Project, find_project


@asynccontextmanager
async def open_session(
    folder: str | Path | None, flags: dict[str, Any], resume: int | Literal["latest"] | None, interactive: bool
) -> AsyncIterator[tuple[Session, list[str]]]:
    """The session, and what to tell the user. It is closed again only if the opening, or the block, fails."""

    def find() -> tuple[Project, Settings]:
        project = find_project(Path(folder) if folder else None)
        return project, load_settings(project.root, flags)

    project, settings = await asyncio.to_thread(find)
    session = Session(project, flags, settings, interactive)
    try:
        looking = session.spawn(session.briefing.look())
        chat = await session.db.run(log.latest_chat, project.root) if resume == "latest" else resume
        if chat is not None:
            await session.ledger.open(chat)
        said = await _choose(session)
        if session.link:
            await session.link.provider.describe()
        await looking
        yield session, [*said, *session.settings.warnings]
    except BaseException:
        await session.close()
        raise


async def _choose(session: Session) -> list[str]:
    """What the settings leave open is taken from the resumed chat, and a model is otherwise looked for."""
    stored, settings, said = session.prompt.rewrite, session.settings, []
    chosen: dict[str, Any] = {}
    if stored.persona in settings.personas and not settings.persona:
        chosen["persona"] = stored.persona
    if stored.effort and not settings.effort:
        chosen["effort"] = stored.effort
    if not settings.model and stored.model:
        chosen["model"] = stored.model
    elif not settings.model:
        from talos.providers.discover import choose_model

        if choice := await choose_model(settings):
            chosen["model"] = choice.model
            said.append(choice.why)
    if chosen:
        session.flags = session.flags | chosen
        session.settings = settings = await asyncio.to_thread(load_settings, session.project.root, session.flags)
        session.link = Link(settings, settings.model) if settings.model else None
    return said
