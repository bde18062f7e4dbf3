"""Compact the chat now. The originals stay on disk, and `talos versions restore` goes back.

talos compact "the migration, and what is left of it"
"""

from argparse import ArgumentParser, Namespace

from talos.cli.opening import open_chat
from talos.cli.output import out, out_json
from talos.cli.progress import describe
from talos.context.compact import NOTHING_TO_GAIN
from talos.core.errors import TalosError
from talos.core.events import CompactionStopped


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("focus", nargs="*", metavar="FOCUS", help="what the summary should dwell on")
    parser.add_argument("--json", action="store_true", help="print the outcome as a JSON event")


async def run(args: Namespace) -> None:
    async with open_chat(args) as chat:
        outcome = await chat.compact(" ".join(args.focus))
    if args.json:
        out_json(outcome)
    if isinstance(outcome, CompactionStopped) and outcome.cause != NOTHING_TO_GAIN:
        raise TalosError(outcome.cause)
    if not args.json:
        out(describe(outcome))
