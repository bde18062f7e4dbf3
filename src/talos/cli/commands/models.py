"""List the models that can be used now, with their windows and prices, or download an embedded one.

talos models
talos models list sonnet
talos models download
"""

import asyncio
import sys
from argparse import ArgumentParser, Namespace

from rich.filesize import decimal

from talos.cli.arguments import add_actions
from talos.cli.opening import open_settings
from talos.cli.output import confirm, note, out_json, table
from talos.core.errors import TalosError
from talos.providers import setup
from talos.providers.embedded.weights import DEFAULT
from talos.providers.offers import all_offers
from talos.settings.schema import Settings


def configure(parser: ArgumentParser) -> None:
    action = add_actions(parser)
    listing = action("list", "list them, with dollars a million tokens")
    listing.add_argument("word", nargs="?", default="", metavar="WORD", help="only names that hold this")
    listing.add_argument("--json", action="store_true", help="print JSON")
    download = action("download", "fetch an embedded model")
    download.add_argument("name", nargs="?", default=DEFAULT, metavar="NAME", help=f"local/{DEFAULT} if not given")
    download.add_argument("-y", "--yes", action="store_true", help="do not ask first")


def run(args: Namespace) -> int:
    _, settings = open_settings(args)
    if args.action == "download":
        return _download(settings, "local/" + args.name.removeprefix("local/"), args.yes)
    word = getattr(args, "word", "").lower()
    offers = [offer for offer in asyncio.run(all_offers(settings)) if word in offer.name.lower()]
    if getattr(args, "json", False):
        out_json(offers)
    elif offers:
        rows = [
            (
                offer.name,
                offer.window or "?",
                *("local" if offer.local else "?" if price is None else f"{price:g}" for price in prices),
                offer.note,
            )
            for offer in offers
            for prices in [(offer.input_price, offer.output_price)]
        ]
        table(rows, ("model", "window", "$ in", "$ out", ""), right=(1, 2, 3))
    else:
        note("No model was found. Add a key with `talos key set PROVIDER`, or start a server; see `talos doctor`.")
    return 0


def _download(settings: Settings, model: str, agreed: bool) -> int:
    if pending := asyncio.run(setup.pending_download(settings, model)):
        here = f" ({decimal(pending.have)} is here already)" if pending.have else ""
        note(f"{pending.about}\n{decimal(pending.size)} from {pending.source}, to {pending.path}{here}".lstrip())
        if not (agreed or confirm(f"Download {model}?")):
            raise TalosError("Nothing was downloaded.")
        asyncio.run(setup.download(settings, model, _progress))
    note(f"It is ready: talos --model {model}")
    return 0


def _progress(have: int, size: int) -> None:
    if sys.stderr.isatty():
        print(f"\r{have / 1e6:,.0f} of {size / 1e6:,.0f} MB", end="\n" * (have == size), file=sys.stderr, flush=True)
