"""Take back the last turn of the latest chat, or all from an earlier message on.

talos undo --only files
talos undo --list, then talos undo 14
talos undo --redo
"""

from argparse import ArgumentParser, Namespace

from talos.cli.arguments import whole_number
from talos.cli.opening import open_chat
from talos.cli.output import out, table
from talos.core.errors import TalosError
from talos.documents.display import one_line


def configure(parser: ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group()
    what.add_argument("message", nargs="?", type=whole_number, help="go back to just before this message")
    what.add_argument("--list", action="store_true", help="list the messages to go back to")
    what.add_argument("--redo", action="store_true", help="take back the last undo")
    parser.add_argument("--only", choices=("files", "chat"), help="take back only the one, and leave the other")
    parser.add_argument(
        "--conflicts",
        choices=("stop", "keep", "overwrite"),
        default="stop",
        help="what to do about files that you have changed too (default: stop)",
    )


async def run(args: Namespace) -> None:
    from talos.agent.undo import Conflict

    async with open_chat(args) as chat:
        if args.list:
            rows = [(each.message, each.files, one_line(each.text[:500])[:70]) for each in await chat.undo.points()]
            table(rows, header=("Message", "Files", "Text"))
            return
        try:
            if args.redo:
                undone = await chat.undo.redo(conflicts=args.conflicts)
            else:
                files, messages = args.only != "chat", args.only != "files"
                undone = await chat.undo.rewind(args.message, files=files, chat=messages, conflicts=args.conflicts)
        except Conflict as error:
            raise TalosError(f"{error} Pass --conflicts keep to leave those files, or --conflicts overwrite.") from None
        out(undone.summary)
