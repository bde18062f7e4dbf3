"""Price talos's context policy against a baseline, on recorded chats. docs/performance.md gives the method."""

import argparse
import json
import statistics
import tomllib
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from replays import recordings
from replays.pricing import Baseline, Bill, play
from replays.product import Talos, meter_errors

from talos.settings.schema import ContextSettings

WINDOWS = {"": 200_000, "_1m": 1_000_000}
Result = tuple[dict[str, tuple[Bill, Bill]], list[float]]


def replay(path: Path, settings: ContextSettings, delay: float) -> Result:
    recording, bills = recordings.read(path), {}
    for suffix, window in WINDOWS.items():
        ours, theirs = Bill(), Bill()
        play(recording, Talos(ours, window, recording.factor, settings, delay), ours)
        bills[suffix] = ours, play(recording, Baseline(theirs, window), theirs)
    return bills, meter_errors(recording)


def figures(results: list[Result]) -> dict[str, Any]:
    found: dict[str, Any] = {"calls": (calls := sum(bills[""][0].calls for bills, _ in results))}
    for suffix in WINDOWS:
        ours, theirs = zip(*(bills[suffix] for bills, _ in results), strict=True)
        found[f"bill_ratio{suffix}"] = round(sum(b.total for b in ours) / sum(b.total for b in theirs), 3)
        for prefix, side in (("", ours), ("baseline_", theirs)):
            found[f"{prefix}bill{suffix}"] = round(sum(bill.total for bill in side))
            found[f"{prefix}miss_pct{suffix}"] = round(100 * sum(bill.misses for bill in side) / calls, 2)
            found[f"{prefix}edit_miss_pct{suffix}"] = round(100 * sum(bill.edit_misses for bill in side) / calls, 2)
            found[f"{prefix}compactions{suffix}"] = sum(bill.compactions for bill in side)
    if errors := [error for _, errors in results for error in errors]:
        found["meter_within_1pct"] = round(100 * sum(error <= 0.01 for error in errors) / len(errors), 1)
        found["meter_median_error_pct"] = round(100 * statistics.median(errors), 3)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="DIR", type=Path, help="holds the chats, as NAME.jsonl or NAME.jsonl.gz")
    parser.add_argument("--json", action="store_true", help="print one object, with each chat's figures too")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a line of [context]")
    parser.add_argument("--summary-seconds", type=float, default=0, help="how long a summary takes to write")
    args = parser.parse_args()
    paths = sorted(args.folder.glob("*.jsonl*"), key=lambda path: -path.stat().st_size)
    if not paths:
        parser.error(f"{args.folder} holds no *.jsonl or *.jsonl.gz files")
    settings = ContextSettings(**tomllib.loads("\n".join(args.set)))
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(partial(replay, settings=settings, delay=args.summary_seconds), paths))
    total = figures(results)
    if args.json:
        chats = {path.name.partition(".")[0]: figures([result]) for path, result in zip(paths, results, strict=True)}
        print(json.dumps({**total, "chats": dict(sorted(chats.items()))}))
    else:
        print("\n".join(f"{name:28}{value:,}" for name, value in total.items()))


if __name__ == "__main__":
    main()
