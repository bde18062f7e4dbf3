"""Keep documents (text, Markdown, PDF) that the model can search. None is sent until it looks for it.

examples:
  talos library add docs/ spec.pdf       for this project; add them again after they change
  talos library add --global ~/manuals   for every project
  talos library search "retry policy"
  talos library read 12 --page 3
  talos library remove 12 docs/old
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from talos.cli.arguments import whole_number
from talos.cli.listing import add_listing, open_store, progress_line, show
from talos.cli.output import note, out
from talos.core.errors import TalosError

if TYPE_CHECKING:
    from talos.agent.library import Library

SHOWN_SKIPS = 20


def configure(parser: ArgumentParser) -> None:
    actions = add_listing(parser, "documents")
    add = actions.add_parser("add", help="add files or folders")
    add.add_argument("paths", nargs="+", metavar="PATH")
    add.add_argument("--global", dest="shared", action="store_true", help="for every project")
    add.add_argument("--secret", action="store_true", help="add the named files even if they hold secrets")
    read = actions.add_parser("read", help="print a document")
    read.add_argument("id", type=whole_number, metavar="ID")
    read.add_argument("--page", type=whole_number, metavar="N", help="only that page")
    remove = actions.add_parser("remove", help="remove documents; the files stay")
    remove.add_argument("which", nargs="+", metavar="ID|PATH")


async def run(args: Namespace) -> int | None:
    from talos.agent.library import Library

    async with open_store(args) as session:
        library = Library(session)
        match args.action:
            case "add":
                return max([await _add(library, path, args) for path in args.paths])
            case "read":
                last = (await library.get(args.id)).pages
                for page in range(1, last + 1) if args.page is None else [args.page]:
                    out(await library.read(args.id, page))
            case "remove":
                for which in args.which:
                    gone = await library.remove(int(which) if which.isdecimal() and len(which) < 16 else which)
                    out(f"Removed {gone[0].name if len(gone) == 1 else f'{len(gone):,} documents'}.")
            case "search":
                found = await library.search(" ".join(args.query), args.limit)
                rows = ((str(each.document.id), each.document.name, each.page, each.snippet.text) for each in found)
                show(args, found, ("ID", "Name", "Page", "Passage"), rows, "No document matches.")
            case _:
                documents = await library.list(args.limit)
                listed = ((str(d.id), "global" if d.shared else "project", d.pages, d.name) for d in documents)
                empty = "The Library is empty. `talos library add PATH` adds a file or a folder."
                show(args, documents, ("ID", "For", "Pages", "Name"), listed, empty)
    return None


async def _add(library: "Library", path: str, args: Namespace) -> int:
    """The exit code: 1 if nothing of it is in the Library."""
    try:
        with progress_line("Adding") as progress:
            added = await library.add(path, args.shared, args.secret, progress)
    except TalosError as error:
        note(str(error))
        return 1
    for cause in added.skipped[:SHOWN_SKIPS]:
        note(f"Skipped: {cause}")
    if len(added.skipped) > SHOWN_SKIPS:
        note(f"Skipped: {len(added.skipped) - SHOWN_SKIPS:,} more.")
    for doubt in added.doubts[:SHOWN_SKIPS]:
        note(doubt)
    for secret in added.secrets:
        note(f"Left out: {secret} holds secrets. To let the model read it, add it by name with --secret.")
    out(f"{path}: {added.summary}" if len(args.paths) > 1 else added.summary)
    return 0 if added.added or added.unchanged else 1
