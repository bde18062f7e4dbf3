"""From a subcommand's arguments to the chat or the settings that it acts on."""

from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from talos.cli.arguments import chat_options
from talos.cli.output import note
from talos.core.events import Remark
from talos.settings.load import load_settings
from talos.settings.schema import Settings
from talos.workspace.files import overview
from talos.workspace.git import read_state
from talos.workspace.project import Project, find_project

if TYPE_CHECKING:
    from talos.agent.chat import Chat


async def start_chat(args: Namespace, **options: Any) -> "Chat":
    """`Chat.open` with the flags. git is set to work first, since the import takes about as long as it does."""
    project = find_project()
    read_state.start(project)
    overview.start(project)
    from talos.agent.chat import Chat

    return await Chat.open(**chat_options(args), **options)


@asynccontextmanager
async def open_chat(args: Namespace, *, all_warnings: bool = False) -> AsyncIterator["Chat"]:
    """The project's latest chat, or the one that `--resume ID` names. Its `id` is None where there is none yet."""
    async with await start_chat(args, resume=args.resume or "latest") as chat:
        for warning in chat.warnings if all_warnings else chat.settings.warnings:
            note(warning)
        chat.subscribe(lambda event: note(event.text) if isinstance(event, Remark) else None)
        yield chat


def open_settings(args: Namespace) -> tuple[Project, Settings]:
    """For a command that needs no chat."""
    project = find_project()
    return project, load_settings(project.root, chat_options(args))
