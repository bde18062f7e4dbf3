"""The app's own actions, and the list of all actions."""

import asyncio
from functools import partial
from pathlib import Path
from time import monotonic
from typing import get_args

from talos.core.errors import TalosError
from talos.documents.display import one_line
from talos.tui.action import Action, Host
from talos.tui.screens import actions as screens
from talos.tui.themes import theme_files
from talos.tui.transcript import actions as transcript

MODES = {
    "read-only": "nothing is changed",
    "ask": "asks before each change or command",
    "workspace": "edits inside the project unasked",
    "full": "asks nothing",
}
DOUBLE_PRESS = 0.6


def _stop_work(host: Host) -> bool:
    """Interrupt the turn, or else a compaction. What was queued for the turn goes back into the draft."""
    if not host.ready:
        return False
    if host.chat.busy or host.activity.working.commands:
        if host.composer.take_back():
            host.flash("What was queued is back in the draft")
        host.chat.cancel()
    elif host.chat.compacting:
        host.chat.cancel_compaction()
    else:
        return False
    return True


class Interrupt:
    """Esc. It first lets go of a picked item. With nothing to stop, twice in a row goes back to an earlier message."""

    _last = 0.0

    def __call__(self, host: Host, _: str) -> None:
        host.app.screen.clear_selection()
        host.focus_composer()
        if host.transcript.picked:
            host.transcript.follow()
            return
        if _stop_work(host) or not host.composer.empty:
            return
        if monotonic() - self._last < DOUBLE_PRESS and host.ready and host.chat.id is not None:
            host.perform("rewind")
        self._last = monotonic()


async def _cancel(host: Host, _: str) -> None:
    if selected := host.app.screen.get_selected_text() or host.composer.field.selected_text:
        host.app.screen.clear_selection()
        host.composer.field.move_cursor(host.composer.field.cursor_location)
        await host.copy(host.composer.field.pastes.unfold(selected))
    elif not host.composer.empty:
        host.composer.clear_text()
        host.composer.chips.set(())
        host.flash("Cleared; ↑ brings the text back")
    elif not _stop_work(host) and await _may_leave(host):
        host.app.exit()


async def _may_leave(host: Host) -> bool:
    from talos.tui.screens.chats import may_leave

    return not host.ready or await may_leave(host)


async def _attach(host: Host, path: str) -> None:
    from talos.tui.screens.files import choose_file

    if chosen := path or await choose_file(host):
        await host.attach(chosen)


async def _paste_image(host: Host, _: str) -> None:
    from talos.tui.clipboard import save_image

    path = await asyncio.to_thread(save_image)
    try:
        await host.composer.chips.add(path, lasting=False)
    finally:
        path.unlink(missing_ok=True)


async def _editor(host: Host, _: str) -> None:
    field = host.composer.field
    field.set(await host.edit(field.whole))


async def _history(host: Host, _: str) -> None:
    from talos.tui.screens.picker import Choice, Menu

    texts = await host.composer.sent_texts()
    if not texts:
        raise TalosError("You have sent nothing in this project yet.")
    menu = Menu(host, "What you have sent", [Choice(text, one_line(text[:2_000])) for text in texts], "", "")
    menu.searchable = True
    if chosen := await host.show(menu):
        host.composer.history.add(host.composer.field.whole)
        host.composer.field.set(chosen)


def _unqueue(host: Host, _: str) -> None:
    if not host.composer.take_back():
        host.flash("Nothing is queued")


async def _mode(host: Host, name: str) -> None:
    from talos.core.tools import Permission

    following: dict[Permission, Permission] = {"workspace": "read-only", "read-only": "ask", "ask": "workspace"}
    chosen: Permission | None = following.get(host.chat.permission, "workspace")
    if name:
        chosen = next((mode for mode in get_args(Permission) if mode == name.lower()), None)
    if not chosen:
        raise TalosError(f'"{name}" is not a permission. Choose one of: {", ".join(MODES)}.')
    await host.chat.set_permission(chosen)
    host.flash(f"{chosen}: {MODES[chosen]}")


async def _new(host: Host, _: str) -> None:
    if await _may_leave(host):
        await host.open_chat()


async def _send_prompt(name: str, host: Host, argument: str) -> None:
    prompt = (Path(__file__).with_name("prompts") / f"{name}.md").read_text(encoding="utf-8")
    await host.composer.sender.send(f"{prompt}\n{argument}", [], custom=False)
    host.transcript.follow()


async def _plan(host: Host, task: str) -> None:
    await host.chat.set_permission("read-only")
    host.say(f"Planning, with the permission read-only. {host.key_for('mode')} lets the agent change things again.")
    if task:
        await _send_prompt("plan", host, task)


async def _theme(host: Host, name: str) -> None:
    from talos.settings.save import save_setting
    from talos.tui.theme_menu import choose_theme

    if chosen := name or await choose_theme(host):
        host.use_theme(chosen)
        await asyncio.to_thread(save_setting, "theme", chosen)
        if host.ready:
            await host.chat.reload()


def _redraw(host: Host, _: str) -> None:
    host.app.screen.refresh()


async def _help(host: Host, _: str) -> None:
    from talos.tui.help import show_help

    await show_help(host)


async def _palette(host: Host, _: str) -> None:
    from talos.tui.help import show_palette

    await show_palette(host)


OWN = (
    Action("interrupt", "Stop the agent, or a compaction", Interrupt(), "Message", ("escape",), needs_chat=False),
    Action("cancel", "Clear the draft, or interrupt, or quit", _cancel, "Message", ("ctrl+c",), needs_chat=False),
    Action("retry", "Go on after a failure or an interruption", lambda host, _: host.chat.retry(), "Message"),
    Action("attach", "Attach a file", _attach, "Message", argument="[PATH]", aliases=("add", "mention")),
    Action(
        "detach",
        "Remove an attachment",
        lambda host, name: host.composer.chips.remove_named(name),
        "Message",
        argument="[NAME]",
        choices=lambda host: [attachment.name for attachment in host.composer.chips.attachments],
    ),
    Action("paste-image", "Attach the clipboard's image", _paste_image, "Message", ("ctrl+v",)),
    Action("editor", "Write the draft in $EDITOR", _editor, "Message", ("ctrl+g",), needs_chat=False),
    Action("history", "Search what you have sent", _history, "Message", ("ctrl+r",)),
    Action("unqueue", "Take the queued messages back", _unqueue, "Message", ("alt+up",)),
    Action(
        "keep",
        "Keep the fact that the model proposed",
        lambda host, _: host.activity.proposals.keep(),
        "Context",
        ("ctrl+s",),
    ),
    Action(
        "dismiss",
        "Dismiss the proposed fact",
        lambda host, _: host.activity.proposals.dismiss(),
        "Context",
        ("ctrl+x",),
    ),
    Action("new", "Start a new chat", _new, "Chats", aliases=("clear",), needs_chat=False),
    Action("mode", "Change the permission", _mode, "Files", ("shift+tab",), "[NAME]", choices=lambda _: MODES),
    Action("plan", "Go read-only, and have the agent plan a task", _plan, "Files", argument="[TASK]", yields=True),
    Action(
        "review",
        "Have the agent review the changes",
        partial(_send_prompt, "review"),
        "Files",
        argument="[WHAT]",
        yields=True,
    ),
    Action("init", "Have the agent write AGENTS.md", partial(_send_prompt, "init"), "Files", yields=True),
    Action("help", "Every key and command", _help, "App", ("f1",), needs_chat=False),
    Action("palette", "Find a command", _palette, "App", ("ctrl+p",), needs_chat=False),
    Action("panel", "Show or hide the panel", lambda host, _: host.toggle_panel(), "App", ("ctrl+t",)),
    Action("theme", "Choose the colours", _theme, "App", (), "[NAME]", ("themes",), lambda _: theme_files(), False),
    Action("redraw", "Paint the screen anew", _redraw, "App", ("ctrl+l",), needs_chat=False),
    Action("reload", "Read the settings again", lambda host, _: host.reload(), "App", needs_chat=False),
    Action(
        "suspend",
        "Go back to the shell; fg returns",
        lambda host, _: host.app.action_suspend_process(),
        "App",
        ("ctrl+z",),
        needs_chat=False,
    ),
    Action("quit", "Leave talos", lambda host, _: host.app.exit(), "App", ("ctrl+q",), "", ("exit",), None, False),
)
ACTIONS = (*screens.ACTIONS, *transcript.ACTIONS, *OWN)
