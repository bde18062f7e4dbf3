"""Show the size of what the model reads, block by block. Needs no chat and no key.

talos context --json | jq .tokens
talos context --show --largest | less
"""

from argparse import ArgumentParser, Namespace

import msgspec

from talos.cli.opening import open_chat
from talos.cli.output import note, out, out_json, table
from talos.core.measure import Measure
from talos.core.messages import Receipt

BAR = 30
_SOURCES = {"provider": "counted by the provider", "engine": "counted by the engine", "estimate": "an estimate"}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the measure as JSON")
    parser.add_argument(
        "--show", action="store_true", help="print each block's and message's exact text, and each request's size"
    )
    parser.add_argument("--largest", action="store_true", help="put the largest first")
    parser.add_argument("--count", action="store_true", help="count afresh, with the server's tokenizer if it has one")


async def run(args: Namespace) -> None:
    async with open_chat(args, all_warnings=True) as chat:
        if args.count or chat.measure.source == "estimate":
            await chat.count()
        measure, items = chat.measure, chat.items() if args.show else []
        requests = [receipt for receipt in chat.spending.recent if receipt.purpose == "chat"]
    if args.largest:
        items.sort(key=lambda item: -item.tokens)
        blocks = tuple(sorted(measure.blocks, key=lambda block: -block.tokens))
        measure = msgspec.structs.replace(measure, blocks=blocks)
    if args.json:
        out_json(msgspec.to_builtins(measure) | ({"items": items, "requests": requests} if args.show else {}))
    elif args.show:
        for item in items:
            label = f"#{item.entry} " * bool(item.entry) + item.label + " (dropped)" * item.dropped
            out(f"==== {label}: {item.tokens:,} tokens ====\n{item.text}\n\n")
        _print_requests(requests)
    else:
        _print_meter(measure)


def _print_requests(requests: list[Receipt]) -> None:
    """The panel's plot on its side."""
    sizes = [receipt.usage.input or receipt.estimate for receipt in requests]
    rows = []
    for before, receipt, size in zip(requests[:1] + requests, requests, sizes, strict=False):
        marks = [f"compacted to version {receipt.version}"] * (receipt.version > before.version)
        marks += [f"cache missed: {receipt.miss}"] * bool(receipt.miss)
        marks += ["an estimate"] * (not receipt.usage.input)
        rows.append((size, "#" * -(-size * BAR // max(1, *sizes)), "; ".join(marks)))
    if rows:
        out("==== Not sent: the size of each request so far, oldest first ====")
        table(rows)


def _print_meter(measure: Measure) -> None:
    share = f"{measure.tokens:,} of {measure.window:,} tokens ({measure.tokens / measure.window:.0%})"
    out(f"{share}, {_SOURCES[measure.source]}" + (", plus an estimate of what has changed" if measure.stale else ""))
    compacts = f"compacts at {measure.threshold:,}" if measure.threshold else "no automatic compaction"
    out(f"{measure.reserved:,} kept for the reply; {compacts}; the window's source: {measure.window_source}\n\n")
    table((block.name, block.tokens) for block in measure.blocks)
    if measure.costly:
        note(f"The preamble costs {measure.preamble:,} tokens on every message.")
