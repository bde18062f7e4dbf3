"""Report tokens and cost by day and model, for all projects, summaries included.

talos usage
talos usage --days 7 --json
"""

import datetime
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from talos.cli.arguments import whole_number
from talos.cli.output import note, out_json, table
from talos.settings.folders import folder
from talos.store import receipts
from talos.store.database import Database
from talos.store.receipts import DayUsage

HEADER = ("day", "model", "requests", "input", "cached", "output", "cost")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--days", type=whole_number, default=30, metavar="N", help="today and the days before (30)")
    parser.add_argument("--json", action="store_true", help="print JSON")


async def run(args: Namespace) -> None:
    midnight = datetime.datetime.combine(datetime.date.today(), datetime.time())
    since = (midnight - datetime.timedelta(min(args.days, 15_000) - 1)).timestamp()
    db = Database(folder("data") / "talos.db")
    try:
        days = await db.run(receipts.by_day, since)
    finally:
        await db.close()
    if args.json:
        out_json(days)
    elif not days:
        note(f"No requests in the last {args.days} days.")
    else:
        rows = [(day.day, day.model, *_figures([day])) for day in days]
        table([*rows, ("total", "", *_figures(days))], HEADER, right=range(2, len(HEADER)))
        if any(day.cost is None for day in days):
            note("A cost of - is unknown or nothing, as with a local model, and is not in the total.")


def _figures(days: Sequence[DayUsage]) -> tuple[object, ...]:
    def total(field: str) -> float | None:
        known = [value for day in days if (value := getattr(day, field)) is not None]
        return sum(known) if known else None

    input, read, output, cost = map(total, ("input", "cache_read", "output", "cost"))
    return (
        total("requests"),
        "-" if input is None else input,
        f"{read / input:.0%}" if input and read is not None else "-",
        "-" if output is None else output,
        "-" if cost is None else f"${cost:,.4f}" if cost < 1 else f"${cost:,.2f}",
    )
