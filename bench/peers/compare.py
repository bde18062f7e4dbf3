"""Time the peers:  python -m bench.peers.compare [--runs 5] [PEER ...]

It writes results/PEER.json under PEERS_DIR and prints tables. `install.sh` installs the peers.
Everything runs in a loopback-only network namespace with a scratch HOME. `--table` only prints.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from bench.peers import mock, ptytimer, recipes
from bench.peers.ptytimer import Terminal, cpu, memory

PROBE, RESULTS = "ж", recipes.ROOT / "results"
COUNT = (
    "import sys,json,tiktoken;e=tiktoken.get_encoding('o200k_base');"
    "print([len(e.encode(s)) for s in json.load(sys.stdin)])"
)


def launch(peer: recipes.Recipe) -> tuple[Terminal, dict[str, float]]:
    """Start the TUI; type a probe letter every 20 ms once the tty stops echoing, until the peer draws it."""
    command = [part.replace("{unique}", f"s{time.time_ns()}") for part in peer["tui"]]
    term = Terminal(command, peer["repo"], peer["env"])
    frame = term.until(lambda: len(term.text().split()) >= 3, 60)
    while PROBE not in term.raw:
        if time.time() - term.start > 90:
            raise TimeoutError("no composer: " + term.text()[-400:])
        if term.echo_off():
            term.send(PROBE)
        term.until(lambda: PROBE in term.raw, 0.02)
    result = {"frame_s": frame - term.start, "echo_s": time.time() - term.start, "echo_cpu_s": cpu()}
    return term, result  # the probe letters stay: a burst of backspaces can be handled after later letters


def send(term: Terminal, server: mock.Server, word: str, pause: float = 0.4) -> tuple[float, mock.Json]:
    """Type a message and press Enter; returns when, and the request it caused (after its answer is drawn)."""
    mine = partial(server.find, word, time.time())
    term.send(f"please zz{word}")
    term.wait(pause)  # a quick Enter would count as part of a paste
    term.raw, pressed = "", time.time()
    term.send("\r")
    if not term.until(lambda: mine() and "end" in mine(), 60):
        raise TimeoutError(f"no {word} request: " + term.text()[-400:])
    return pressed, mine()


def settle(term: Terminal, limit: int = 60) -> float:
    """Wait for a second in which the peer uses under 12% of a core; returns CPU seconds before it."""
    for _ in range(limit):
        before = cpu()
        term.wait(1)
        if cpu() - before < 0.12:
            break
    return before


def stream_drawn(term: Terminal) -> bool:
    _, last_section, rest = term.text().rpartition("paint_43")
    return bool(last_section) and mock.END in rest


def record(samples: dict[str, Any], **new: float | None) -> None:
    for key, value in new.items():
        samples.setdefault(key, []).append(value)


def fixed_cost(body: mock.Json) -> dict[str, int]:
    items = mock.messages(body)

    def text(content: str | list[mock.Json] | None) -> str:
        return content if isinstance(content, str) else "".join(part.get("text", "") for part in content or [])

    system = (body.get("instructions") or "") + "".join(
        text(m["content"]) for m in items if m.get("role") in ("system", "developer")
    )
    other = "".join(text(m.get("content")) for m in items if m.get("role") not in ("system", "developer"))
    tools = body.get("tools") or []
    texts = [system, json.dumps(tools, separators=(",", ":"), ensure_ascii=False) if tools else "", other]
    counts = json.loads(
        subprocess.run(
            [recipes.ROOT / "base/bin/python", "-c", COUNT],
            input=json.dumps(texts),
            text=True,
            capture_output=True,
            check=True,
            env=os.environ | recipes.VOCABULARY,
        ).stdout
    )
    return dict(
        zip(("tok_system", "tok_tools", "tok_other"), counts, strict=True),
        tok_total=sum(counts),
        tools=sum(len(t.get("tools", [t])) for t in tools),
    )


def measure(name: str, server: mock.Server, runs: int, add: Callable[..., None]) -> None:
    peer = recipes.prepare(name)
    server.calls["read"] = peer["read"]
    for run in range(runs + 1):  # run 0 fills first-launch caches and is reported apart
        term, result = launch(peer)
        try:
            _, request = send(term, server, "ping")
            result["first_request_s"] = request["start"] - term.start
            add(**(result if run else {"cold_" + key: value for key, value in result.items()}))
            term.wait(1 if run else 4)
        finally:
            term.close()
    add(**fixed_cost(request["body"]))
    (RESULTS / f"{name}-first-request.json").write_text(json.dumps(request["body"], indent=1))

    term, _ = launch(peer)
    try:
        term.wait(8)
        settle(term, 5)
        add(startup_cpu_s=(before := cpu()))
        term.wait(8)
        add(
            idle_cpu_pct=(cpu() - before) / 8 * 100,
            rss_mb=memory("Rss"),
            pss_mb=memory("Pss"),
            processes=len(ptytimer.descendants()),
        )
        for turn in range(runs + 1):
            pressed, request = send(term, server, "ping")
            add(**{"enter_ms" if turn else "first_enter_ms": (request["start"] - pressed) * 1000})
            settle(term, 6)
        for _ in range(runs if peer["read"] else 0):
            (peer["repo"] / "NOTE.txt").write_text(f"NOTEMARK {time.time()}\n")  # qwen skips an unchanged file
            _, call = send(term, server, "read")
            result = partial(server.find, "tool_result", call["start"])
            assert term.until(result, 30) and "NOTEMARK" in json.dumps(mock.messages(result()["body"])[-2:]), (
                "the read failed"
            )
            add(tool_gap_ms=(result()["start"] - call["end"]) * 1000)
            settle(term, 6)
    finally:
        term.close()

    for _ in range(min(runs, 3)):  # a fresh session each time, so that the transcript is short
        term, _ = launch(peer)
        try:
            send(term, server, "ping")
            term.wait(2)
            settle(term, 8)
            before, written = cpu(), term.bytes
            _, request = send(term, server, "stream")
            drawn = term.until(partial(stream_drawn, term), 120)
            add(
                stream_lag_s=drawn and drawn - request["end"],
                stream_cpu_s=settle(term, 20) - before,
                stream_kb=(term.bytes - written) / 1000,
            )
        finally:
            term.close()

    for _ in range(runs):
        start, used = time.time(), sum(os.times()[2:4])
        done = subprocess.run(
            [*peer["headless"], "please zzping"],
            cwd=peer["repo"],
            env=peer["env"],
            timeout=90,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        wall = time.time() - start
        ptytimer.end_children()
        assert mock.END in done.stdout, done.stdout[-300:] + done.stderr[-300:]
        add(headless_s=wall, headless_cpu_s=sum(os.times()[2:4]) - used, load=os.getloadavg()[0])


def tables() -> None:
    data = {name: json.loads(file.read_text()) for name in recipes.PEERS if (file := RESULTS / f"{name}.json").exists()}
    for keys in (
        "frame_s echo_s echo_cpu_s first_request_s cold_first_request_s startup_cpu_s rss_mb pss_mb idle_cpu_pct load",
        "tok_system tok_tools tok_other tok_total tools",
        "first_enter_ms enter_ms tool_gap_ms stream_cpu_s stream_lag_s stream_kb headless_s headless_cpu_s",
    ):
        print("\n| peer |", " | ".join(keys.split()), "|\n" + "|---" * (len(keys.split()) + 1) + "|")
        for name, samples in data.items():
            values = [[v for v in samples.get(key, []) if v is not None] for key in keys.split()]
            medians = [statistics.median(v) if v else None for v in values]
            print(
                f"| {name} |",
                " | ".join("-" if m is None else f"{m:.0f}" if m >= 20 or m == int(m) else f"{m:.2f}" for m in medians),
                "|",
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", nargs="*", default=list(recipes.PEERS))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--table", action="store_true")
    args = parser.parse_args()
    if not args.table:
        recipes.isolate()
        ptytimer.adopt_orphans()
        RESULTS.mkdir(parents=True, exist_ok=True)
        server = mock.Server(recipes.PORT)
        for name in args.peers:
            samples = {}
            try:
                measure(name, server, args.runs, partial(record, samples))
            except (TimeoutError, AssertionError, OSError, subprocess.SubprocessError) as error:
                samples["error"] = repr(error)
            ptytimer.end_children()
            (RESULTS / f"{name}.json").write_text(json.dumps(samples, indent=1))
            print(name, samples.get("error", "done"), flush=True)
    tables()
