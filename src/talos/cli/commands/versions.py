"""Read, compare, edit and restore the chat's summary versions. They count from 1, and 0 is "no summary".

talos versions compare 1 2
talos versions show 2 --summary | sed s/MySQL/Postgres/ | talos versions edit 2
"""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Coroutine
from typing import TYPE_CHECKING

from talos.cli.arguments import add_actions, whole_number
from talos.cli.opening import open_chat
from talos.cli.output import note, out, out_json, table
from talos.cli.piped import read_piped
from talos.core.entries import Version
from talos.core.errors import TalosError
from talos.documents.text import decode
from talos.settings.options import UsageError

if TYPE_CHECKING:
    from talos.agent.versions import Versions

_FIELDS = ("number", "strategy", "model", "messages", "tokens_before", "tokens_after", "focus", "edited_from")


def configure(parser: ArgumentParser) -> None:
    action = add_actions(parser)
    action("list", "list the versions").add_argument("--json", action="store_true", help="as JSON")
    show = action("show", "print version N as the model reads it")
    compare = action("compare", "print the difference between N and M")
    edit = action("edit", "save TEXT, or what is piped in, as a new version with another summary than N's")
    for each in (show, compare, edit, action("restore", "make the model read version N; later messages stay")):
        each.add_argument("number", type=whole_number, metavar="N")
    show.add_argument("--summary", action="store_true", help="only the part that a model wrote, which `edit` replaces")
    compare.add_argument("other", type=whole_number, metavar="M")
    edit.add_argument("text", nargs="*", metavar="TEXT")


def run(args: Namespace) -> Coroutine[None, None, None]:
    if args.action == "edit":
        args.text = " ".join(args.text) or decode(read_piped(), "stdin")
        if not args.text.strip():
            raise UsageError("`versions edit` needs the new summary, as TEXT or piped in.")
    return _act(args)


async def _act(args: Namespace) -> None:
    async with open_chat(args) as chat:
        versions = chat.versions
        match args.action:
            case "show" if not args.number:
                note("Version 0 is no summary: with it the model reads every message.")
            case "show":
                out(await _summary(versions, args.number) if args.summary else await versions.read(args.number))
            case "compare":
                out(await versions.compare(args.number, args.other))
            case "edit":
                out(f"Saved as version {await versions.edit(args.number, args.text)}.")
            case "restore":
                await versions.restore(args.number)
                out(f"Restored version {args.number}: the context holds {chat.measure.tokens:,} tokens.")
            case _:
                await _list(versions, args.json)


async def _saved(versions: "Versions") -> list[tuple[float, Version]]:
    return [(entry.at, entry.payload) for entry in await versions.list() if isinstance(entry.payload, Version)]


async def _summary(versions: "Versions", number: int) -> str:
    for _, version in await _saved(versions):
        if version.number == number:
            return version.summary
    raise TalosError(f"There is no summary in version {number}. `talos versions list` shows the versions.")


async def _list(versions: "Versions", as_json: bool) -> None:
    saved = await _saved(versions)
    if as_json:
        records = [{name: getattr(version, name) for name in _FIELDS} | {"at": at} for at, version in saved]
        out_json([record | {"active": record["number"] == versions.active} for record in records])
        return
    rows = [
        (
            version.number,
            time.strftime("%Y-%m-%d %H:%M", time.localtime(at)),
            f"edited from {version.edited_from}" if version.edited_from else version.model or version.strategy,
            *(version.messages, version.tokens_before, version.tokens_after),
            "active" if version.number == versions.active else "",
        )
        for at, version in saved
    ]
    table(rows, ("N", "Time", "By", "Messages", "Tokens before", "After", ""))
    if not rows:
        note("No versions yet. `talos compact` makes one.")
