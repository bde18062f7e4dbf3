"""Read and change the entries that outlive a chat. The model finds them by searching.

examples:
  talos memory add "Deploy with make ship" --name deploy
  talos memory add --global "I prefer tabs"      for every project
  talos memory search deploy
  talos memory edit deploy "Deploy with make release"
  talos memory groom                             a model merges and prunes; `talos memory undo` takes it back
"""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

from talos.cli.listing import add_listing, open_store, progress_line, show
from talos.cli.opening import open_chat
from talos.cli.output import note, out
from talos.documents.display import one_line

if TYPE_CHECKING:
    from talos.store.groomings import Grooming
    from talos.store.memory import Remembered

SHOWN_CHARACTERS = 200


def configure(parser: ArgumentParser) -> None:
    actions = add_listing(parser, "memories")
    add = actions.add_parser("add", help="add an entry")
    add.add_argument("text", nargs="+", metavar="TEXT")
    add.add_argument("--name", default="", help="otherwise it is called by its first words")
    add.add_argument("--global", dest="shared", action="store_true", help="for every project")
    actions.add_parser("show", help="print an entry").add_argument("which", metavar="ID|NAME")
    edit = actions.add_parser("edit", help="give an entry a new text or name")
    edit.add_argument("which", metavar="ID|NAME")
    edit.add_argument("text", nargs="*", metavar="TEXT")
    edit.add_argument("--name")
    actions.add_parser("remove", help="remove entries").add_argument("which", nargs="+", metavar="ID|NAME")
    actions.add_parser("groom", help="have a model merge redundant entries and prune dead ones")
    actions.add_parser("changes", help="show what the last grooming changed")
    actions.add_parser("undo", help="take back the last grooming")


async def run(args: Namespace) -> None:
    from talos.agent.memory import Memory

    if args.action == "groom":
        await _groom(args)
        return
    async with open_store(args) as session:
        memory = Memory(session)
        match args.action:
            case "add":
                added = await memory.add(" ".join(args.text), args.name, args.shared)
                out(f'Saved memory {added.id}, "{added.name}".')
            case "show":
                out((await memory.get(args.which)).text)
            case "edit":
                text = " ".join(args.text) if args.text or not args.name else (await memory.get(args.which)).text
                edited = await memory.edit(args.which, text, args.name)
                out(f'Saved memory {edited.id}, "{edited.name}".')
            case "remove":
                for id in dict.fromkeys([(await memory.get(which)).id for which in args.which]):
                    out(f'Removed "{(await memory.remove(id)).name}".')
            case "changes":
                if last := await memory.last_grooming():
                    _report(last, f"{time.strftime('%Y-%m-%d %H:%M', time.localtime(last.at))}: {last.summary}")
                else:
                    note("No grooming has changed the memory.")
            case "undo":
                _report(await memory.undo_grooming(), "These changes are undone.")
            case "search":
                _show(args, await memory.search(" ".join(args.query), args.limit), "No memory matches.")
            case _:
                _show(args, await memory.list(args.limit), "There are no memories. `talos memory add TEXT` adds one.")


async def _groom(args: Namespace) -> None:
    async with open_chat(args) as chat:
        with progress_line("Grooming") as progress:
            done = await chat.memory.groom(progress)
    _report(done, done.summary + " `talos memory undo` takes it back." * bool(done.changes))


def _show(args: Namespace, entries: Sequence["Remembered"], empty: str) -> None:
    rows = ((str(each.id), "global" if each.shared else "project", each.name, _gist(each)) for each in entries)
    show(args, entries, ("ID", "For", "Name", "Text"), rows, empty)


def _gist(entry: "Remembered") -> str:
    text = entry.snippet.text if entry.snippet else one_line(entry.text)
    return text if entry.snippet or len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS]}…"


def _report(grooming: "Grooming", closing: str) -> None:
    out(f"{grooming.report}\n\n{closing}".strip())
    if grooming.warning:
        note(grooming.warning)
