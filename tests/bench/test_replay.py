"""The replay prices a chat as its method says."""

import json
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RECORDED = ROOT.parent / "shared" / "replay"


def replay(folder):
    command = [sys.executable, ROOT / "bench" / "replay.py", "--json", folder]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def test_a_short_chat_costs_what_the_prices_give(tmp_path):
    lines = []
    for number, minutes in enumerate([0, 1, 30]):
        at = (datetime(2026, 1, 1) + timedelta(minutes=minutes)).isoformat()
        usage = {"input": 1_000 * (number + 1), "output": 500}
        lines += [{"role": "user", "text": "a" * 2_000, "timestamp": at}]
        lines += [{"role": "assistant", "text": "b" * 1_999, "timestamp": at, "usage": usage}]
    (tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, lines)))
    figures = replay(tmp_path)
    first, cached, expired = 8_500 * 1.25, 8_500 * 0.1 + 1_000 * 1.25, 10_500 * 1.25
    assert figures["bill"] == figures["baseline_bill"] == first + cached + expired


@pytest.mark.skipif(not RECORDED.is_dir(), reason="needs the recorded chats")
def test_a_recorded_chat_costs_less_than_the_baseline_with_no_more_misses(tmp_path):
    (tmp_path / "codex-3.jsonl.gz").symlink_to(RECORDED / "codex-3.jsonl.gz")
    figures = replay(tmp_path)
    assert figures["bill_ratio"] <= 0.7 and figures["miss_pct"] <= figures["baseline_miss_pct"]
