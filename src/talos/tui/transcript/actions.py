"""What the user can do in the transcript, all without leaving the composer."""

from talos.core.errors import TalosError
from talos.tui.action import Action, Host

LINES = 3


def _expand(host: Host, _: str) -> None:
    transcript = host.transcript
    if transcript.picked in transcript.view.blocks:
        transcript.toggle(transcript.picked)
    else:
        transcript.toggle_all()


async def _copy(host: Host, argument: str) -> None:
    from talos.tui.transcript.copying import text_to_copy

    if not host.transcript.feed:
        raise TalosError("There is nothing to copy yet.")
    await host.copy(await text_to_copy(host.transcript, host.transcript.feed.pages, argument))


ACTIONS = (
    Action(
        "find",
        "Search the whole chat",
        lambda host, text: host.transcript.find(text),
        "Transcript",
        ("ctrl+f",),
        "[TEXT]",
        ("search",),
    ),
    Action(
        "expand",
        "Unfold or fold the picked item, or else all",
        _expand,
        "Transcript",
        ("ctrl+o",),
        aliases=("details",),
    ),
    Action(
        "copy",
        "Copy the last reply or the picked item, or a code block of it",
        _copy,
        "Transcript",
        ("alt+c",),
        "[code [N]]",
        choices=lambda _: ("code",),
    ),
    Action(
        "previous", "Pick the message or call above", lambda host, _: host.transcript.pick(-1), "Transcript", ("f7",)
    ),
    Action("next", "Pick the message or call below", lambda host, _: host.transcript.pick(1), "Transcript", ("f8",)),
    Action("page-up", "Scroll up a page", lambda host, _: host.transcript.turn(-1), "Transcript", ("pageup",)),
    Action("page-down", "Scroll down a page", lambda host, _: host.transcript.turn(1), "Transcript", ("pagedown",)),
    Action("scroll-up", "Scroll up a little", lambda host, _: host.transcript.move(-LINES), "Transcript", ("ctrl+up",)),
    Action(
        "scroll-down", "Scroll down a little", lambda host, _: host.transcript.move(LINES), "Transcript", ("ctrl+down",)
    ),
    Action("top", "Go to the start of the chat", lambda host, _: host.transcript.seek(0), "Transcript", ("ctrl+home",)),
    Action(
        "bottom",
        "Go to the latest, and follow it",
        lambda host, _: host.transcript.follow(),
        "Transcript",
        ("ctrl+end",),
    ),
)
