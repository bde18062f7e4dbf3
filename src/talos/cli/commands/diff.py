"""Show what the agent changed in the latest chat, less what was undone.

talos diff --stat
talos diff --since 14     (`talos undo --list` numbers the messages)
"""

from argparse import ArgumentParser, Namespace

from talos.cli.arguments import whole_number
from talos.cli.opening import open_chat
from talos.cli.output import note, out, table


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--since", type=whole_number, default=0, metavar="MESSAGE", help="only from that message on")
    parser.add_argument("--stat", action="store_true", help="one line a file")


async def run(args: Namespace) -> None:
    async with open_chat(args) as chat:
        files = await chat.undo.diff(args.since)
    if not files:
        note("The agent has changed no file.")
    elif args.stat:
        table([(each.status, each.path, f"+{each.added} -{each.removed}") for each in files])
    else:
        out("".join(each.diff for each in files).removesuffix("\n"))
