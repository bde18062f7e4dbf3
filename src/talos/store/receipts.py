"""The record of what each model request used and cost."""

import time
from sqlite3 import Connection

import msgspec

from talos.core.measure import RECENT, Spending
from talos.core.messages import Frozen, Receipt


class DayUsage(Frozen, frozen=True):
    """One model's requests on one local day. None means that none of them said."""

    day: str
    model: str
    requests: int
    input: int | None
    cache_read: int | None
    output: int | None
    cost: float | None


def add(connection: Connection, chat: int | None, receipt: Receipt) -> None:
    usage = receipt.usage
    counts = (usage.input, usage.output, usage.cache_read, receipt.cost)
    connection.execute(
        "INSERT INTO receipts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
        (chat, time.time(), receipt.model, *counts, msgspec.json.encode(receipt)),
    )


def spending(connection: Connection, chat: int) -> Spending:
    totals = "SELECT count(*), sum(cost), coalesce(sum(input), 0), sum(cache_read) FROM receipts WHERE chat = ?"
    requests, cost, input, cache_read = connection.execute(totals, (chat,)).fetchone()
    rows = connection.execute("SELECT receipt FROM receipts WHERE chat = ? ORDER BY id DESC LIMIT ?", (chat, RECENT))
    recent = [msgspec.json.decode(row[0], type=Receipt) for row in rows]
    return Spending(requests, cost, input, cache_read, tuple(reversed(recent)))


def by_day(connection: Connection, since: float) -> list[DayUsage]:
    query = """
        SELECT date(at, 'unixepoch', 'localtime') AS day, model,
               count(*), sum(input), sum(cache_read), sum(output), sum(cost)
        FROM receipts WHERE at >= ? GROUP BY day, model ORDER BY day, model
    """
    return [DayUsage(*row) for row in connection.execute(query, (since,))]
