"""Going on in a fresh chat, from this one's facts and a summary that the user has read."""

from talos.tui.action import Host
from talos.tui.screens.chats import may_leave
from talos.tui.screens.editor import edit
from talos.tui.screens.progress import wait

ABOUT = "The new chat starts from these notes and your facts. This one stays, and can be searched."


async def hand_off(host: Host, goal: str) -> None:
    chat = host.chat
    if not await may_leave(host):
        return
    chat.cancel()
    draft = await wait(
        host, "Handoff", "The model is writing notes for the new chat…", lambda _: chat.draft_handoff(goal)
    )
    started: list[int] = []

    async def start(summary: str) -> None:
        started.append(await chat.handoff(summary, goal))

    if draft is not None and await edit(host, "Handoff", start, draft, about=ABOUT, verb="start the new chat"):
        await host.open_chat(started[0])
        host.set_draft(goal)
