"""List and change the chat's facts to keep, which the model reads word for word after every compaction.

talos facts add "Never push to main"
talos facts edit 1 "Push only to feature branches"
"""

from argparse import ArgumentParser, Namespace

from talos.cli.arguments import add_actions, whole_number
from talos.cli.opening import open_chat
from talos.cli.output import note, out, out_json


def configure(parser: ArgumentParser) -> None:
    action = add_actions(parser)
    action("list", "list the facts, numbered from 1").add_argument("--json", action="store_true", help="as JSON")
    add, edit, remove = action("add", "add a fact"), action("edit", "replace fact N"), action("remove", "remove fact N")
    for each in (edit, remove):
        each.add_argument("number", type=whole_number, metavar="N")
    for each in (add, edit):
        each.add_argument("text", nargs="+", metavar="TEXT")


async def run(args: Namespace) -> None:
    async with open_chat(args) as chat:
        match args.action:
            case "add":
                await chat.facts.add(" ".join(args.text))
                note(f"Kept in chat {chat.id}, which `talos -c` continues.")
            case "edit":
                await chat.facts.edit(args.number, " ".join(args.text))
            case "remove":
                await chat.facts.remove(args.number)
            case _ if args.json:
                out_json([{"number": number, "text": text} for number, text in enumerate(chat.facts, 1)])
            case _:
                for number, text in enumerate(chat.facts, 1):
                    out(f"{number}. " + text.replace("\n", "\n   "))
                if not len(chat.facts):
                    note("No facts yet. `talos facts add TEXT` adds one.")
