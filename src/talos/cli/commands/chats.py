"""Find and manage stored chats. `talos --resume ID` continues one, from any folder.

examples:
  talos chats search "rate limit" --all    in every project
  talos chats export 12 > chat.md          or: -o chat.jsonl
  talos chats fork 12
  talos chats delete 12 13
  talos chats adopt ~/old/shop             after the project's folder has moved
"""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from talos.cli.arguments import whole_number
from talos.cli.listing import add_listing, open_store, progress_line, show
from talos.cli.output import confirm, note, out
from talos.core.errors import TalosError

if TYPE_CHECKING:
    from talos.agent.chats import Chats
    from talos.store.chats import ChatInfo


def configure(parser: ArgumentParser) -> None:
    actions = add_listing(parser, "chats")
    parser.set_defaults(all=False)
    for name in ("list", "search"):
        actions.choices[name].add_argument("--all", action="store_true", help="in every project")

    def action(name: str, text: str, ids: str) -> ArgumentParser:
        added: ArgumentParser = actions.add_parser(name, help=text)
        added.add_argument("id", type=whole_number, nargs=ids or None, metavar="ID")
        return added

    action("rename", "give a chat a title", "").add_argument("title", nargs="+", metavar="TITLE")
    fork = action("fork", "copy a chat, by default the latest", "?")
    fork.add_argument("--at", type=whole_number, metavar="ENTRY", help="the last entry to copy")
    export = action("export", "print or save a chat, by default the latest", "?")
    export.add_argument("-o", "--output", type=Path, metavar="PATH", help="a new file; its suffix sets the format")
    export.add_argument("--format", choices=("markdown", "jsonl"))
    action("delete", "erase chats for good", "+").add_argument("-y", "--yes", action="store_true", help="do not ask")
    action("move", "bring chats into this project", "+")
    adopt = actions.add_parser("adopt", help="take over the chats, memories and documents of this project's old folder")
    adopt.add_argument("folder", type=Path, metavar="FOLDER")


async def run(args: Namespace) -> int | None:
    from talos.agent.chats import Chats

    async with open_store(args) as session:
        chats = Chats(session)
        match args.action:
            case "rename":
                await chats.rename(args.id, " ".join(args.title))
                out(f"Renamed chat {args.id}.")
            case "fork":
                id = await chats.fork(await _chosen(chats, args), args.at)
                out(f"Forked as chat {id}. `talos --resume {id}` continues it.")
            case "export" if args.output:
                out(f"Wrote {await chats.export(await _chosen(chats, args), args.output, args.format)}.")
            case "export":
                async for text in chats.exported(await _chosen(chats, args), args.format or "markdown"):
                    out(text)
            case "delete":
                return await _delete(chats, args)
            case "move":
                for id in args.id:
                    await chats.move(id)
                    out(f"Chat {id} is in this project now.")
            case "adopt":
                out(f"Chats, memories and documents moved to this project: {await chats.adopt(args.folder):,}.")
            case "search":
                with progress_line("Indexing") as progress:
                    await chats.index(args.all, progress)
                _show(args, await chats.search(" ".join(args.query), args.all, args.limit), "No chat matches.")
            case _:
                await _list(chats, args)
    return None


async def _chosen(chats: "Chats", args: Namespace) -> int:
    if (id := args.resume if args.id is None else args.id) is not None:
        return int(id)
    if latest := await chats.list(limit=1):
        return latest[0].id
    raise TalosError("This project has no chats. `talos chats list --all` shows every project's.")


async def _list(chats: "Chats", args: Namespace) -> None:
    found = await chats.list(args.all, args.limit or -1)
    _show(args, found, "There are no chats." if args.all else "This project has no chats. --all shows every project's.")
    if not found:
        for folder in (await chats.strays())[:5]:
            note(f"{folder} is gone. If it moved here, `talos chats adopt` with that path brings its chats along.")


async def _delete(chats: "Chats", args: Namespace) -> int | None:
    named = ", ".join([f'{id} "{(await chats.get(id)).title}"' for id in args.id])
    if not args.yes and not confirm(f"Delete chat {named} for good?"):
        return 1
    if warning := await chats.delete(*args.id):
        note(warning)
    out(f"Deleted chat {', '.join(map(str, args.id))}.")
    return None


def _show(args: Namespace, found: Sequence["ChatInfo"], empty: str) -> None:
    def row(chat: "ChatInfo") -> list[object]:
        where = [f"{chat.project}{' (gone)' * chat.missing}"] * args.all
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(chat.updated))
        match = [chat.snippet.text if chat.snippet else ""] * searched
        return [str(chat.id), when, chat.messages, *where, chat.title, *match]

    searched = args.action == "search"
    header = ["ID", "Last used", "Messages", *["Project"] * args.all, "Title", *["Match"] * searched]
    show(args, found, header, map(row, found), empty)
