"""What `talos chats`, `library` and `memory` share: their list and search actions, and a line of progress."""

import sys
import time
from argparse import ArgumentParser, Namespace, _SubParsersAction
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from talos.cli.arguments import whole_number
from talos.cli.opening import open_settings
from talos.cli.output import note, out_json, table
from talos.documents.display import one_line

if TYPE_CHECKING:
    from talos.agent.session import Session


def add_listing(parser: ArgumentParser, things: str) -> "_SubParsersAction[ArgumentParser]":
    """Adds `list`, which is also what no action means, and `search`. Returns the actions, to add more."""
    parser.set_defaults(json=False, limit=None)
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    listing = actions.add_parser("list", help=f"list the {things}")
    search = actions.add_parser("search", help=f"search the {things}, best match first")
    search.add_argument("query", nargs="+", metavar="QUERY")
    for action, limit in ((listing, None), (search, 20)):
        action.add_argument("--limit", type=whole_number, default=limit, metavar="N", help="at most N")
        action.add_argument("--json", action="store_true", help="print a JSON array")
    return actions


@asynccontextmanager
async def open_store(args: Namespace) -> AsyncIterator["Session"]:
    """A session without a chat or a model, so that neither a damaged chat nor a dead server is in the way."""
    from talos.agent.session import Session

    project, settings = open_settings(args)
    session = Session(project, {}, replace(settings, model=None), interactive=False)
    try:
        yield session
    finally:
        await session.close()


def show(
    args: Namespace, found: Sequence[object], header: Sequence[str], rows: Iterable[Sequence[object]], empty: str
) -> None:
    if args.json:
        out_json(found)
    elif found:
        table(rows, header, right=[0])
    else:
        note(empty)


@contextmanager
def progress_line(doing: str) -> Iterator[Callable[..., None]]:
    """On a terminal, one line that is redrawn and then cleared; elsewhere, a line every few seconds."""
    terminal = bool(sys.stderr and sys.stderr.isatty())
    interval = 0.1 if terminal else 3.0
    shown = time.monotonic()

    def report(done: int, total: int, name: str = "") -> None:
        nonlocal shown
        if time.monotonic() - shown < interval:
            return
        shown = time.monotonic()
        line = one_line(f"{doing} {done:,} of {total:,} {name}")
        if terminal:
            # Wrapping is off while it is written, so that a long name cannot leave a second line behind.
            print(f"\r\x1b[K\x1b[?7l{line}\x1b[?7h", end="", file=sys.stderr, flush=True)
        else:
            note(line)

    try:
        yield report
    finally:
        if terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
