"""The bill and the misses of a context policy on one recording. None of this uses talos's own idea of a name."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from replays.recordings import Recording, Step
from talos.core.messages import Message, ToolCall, ToolResult, Trace

PREAMBLE, SUMMARY = 8_000, 2_000
CACHED, UNCACHED, OUTPUT = 0.1, 1.25, 5
CACHE_LIFE = 300
SUMMARY_NAMES = 50

_WORD = re.compile(r"[\w-]+\.[A-Za-z]{1,5}\b(?![(.])|\w+", re.ASCII)
_NAME = re.compile(r"\.|[a-z][A-Z]|[A-Za-z0-9]_[A-Za-z0-9]|^(?=.*\d)(?=.*[a-f])[0-9a-f]+$")


def names(text: str) -> set[str]:
    return {word for word in set(_WORD.findall(text)) if len(word) >= 6 and _NAME.search(word)}


@dataclass(eq=False)
class Piece:
    """A stretch of a request. The cache holds for as long as two requests have the very same pieces."""

    text: str
    tokens: float

    @cached_property
    def names(self) -> set[str]:
        return names(self.text)


@dataclass
class Bill:
    """In uncached input tokens."""

    total: float = 0
    calls: int = 0
    misses: int = 0
    edit_misses: int = 0
    compactions: int = 0
    used: Counter[str] = field(default_factory=Counter, repr=False)
    _last: tuple[Sequence[Piece], float] = ((), 0)

    def request(self, pieces: Sequence[Piece], at: float, shares: bool = True) -> int:
        """Its input tokens."""
        cached, then = self._last
        same = 0
        if shares and at - then <= CACHE_LIFE:
            while same < min(len(pieces), len(cached)) and pieces[same] is cached[same]:
                same += 1
        read, fresh = (sum(piece.tokens for piece in part) for part in (pieces[:same], pieces[same:]))
        self.total += read * CACHED + fresh * UNCACHED
        if shares:
            self._last = (list(pieces), at)
        return round(read + fresh)

    def summary(self, pieces: Sequence[Piece], at: float, shares: bool) -> str:
        """The stand-in summary, which is the same for every policy."""
        self.request(pieces, at, shares)
        self.total += SUMMARY * OUTPUT
        self.compactions += 1
        return " ".join(sorted(self.used, key=lambda name: (-self.used[name], name))[:SUMMARY_NAMES])


class Policy(Protocol):
    def add(self, message: Message, piece: Piece, at: float, counted: int = 0) -> None:
        """`counted` is the input of the request that a reply answers."""

    def request(self, at: float) -> Sequence[Piece]: ...

    def leave(self) -> None:
        """The recording is over, which no policy can know beforehand."""


def play(recording: Recording, policy: Policy, bill: Bill) -> Bill:
    earlier: list[Piece] = []
    homes: dict[str, Piece] = {}
    for step in recording.steps:
        piece, counted = Piece(step.text, len(step.text) * recording.factor), 0
        if step.message.role == "assistant":
            pieces = policy.request(step.at)
            counted = bill.request(pieces, step.at)
            bill.calls += 1
            if wanted := _missing(step, pieces, earlier, homes, bill):
                _fetch(wanted, policy, step.at, counted, bill.calls)
                counted = bill.request(policy.request(step.at), step.at)
            for name in piece.names:
                bill.used[name] += 1.01**bill.calls
        policy.add(step.message, piece, step.at, counted)
        earlier.append(piece)
        homes |= dict.fromkeys(piece.names, piece)
    policy.leave()
    return bill


def _missing(
    step: Step, request: Sequence[Piece], earlier: list[Piece], homes: dict[str, Piece], bill: Bill
) -> list[Piece]:
    """The messages that must be fetched: for each name or line that is gone, the latest that held it."""
    wanted: list[Piece] = []
    for line in step.quoted:
        if not any(line in piece.text for piece in (*wanted, *reversed(request))):
            wanted += next(([piece] for piece in reversed(earlier) if line in piece.text), [])
    bill.edit_misses += bool(wanted)
    for name in sorted(names(step.arguments) & homes.keys()):
        if not any(name in piece.names for piece in (*wanted, *reversed(request))):
            wanted.append(homes[name])
    bill.misses += bool(wanted)
    return wanted


def _fetch(wanted: list[Piece], policy: Policy, at: float, counted: int, number: int) -> None:
    calls = [ToolCall(f"recall-{number}-{n}", "recall", "{}") for n in range(len(wanted))]
    policy.add(Message("assistant", tuple(calls)), Piece("", 0), at, counted)
    for call, piece in zip(calls, wanted, strict=True):
        result = ToolResult(call.id, call.name, piece.text, trace=Trace("other", "an earlier message"))
        policy.add(Message("tool", (result,)), Piece(piece.text, piece.tokens), at)


class Baseline:
    """Summarise at 90% of the window, in a request that shares no prefix, and keep the last 20,000 tokens."""

    def __init__(self, bill: Bill, window: int) -> None:
        self._bill, self._window = bill, window
        self._pieces = [Piece("", PREAMBLE)]

    def add(self, message: Message, piece: Piece, at: float, counted: int = 0) -> None:
        self._pieces.append(piece)

    def request(self, at: float) -> Sequence[Piece]:
        pieces = self._pieces
        if sum(piece.tokens for piece in pieces) >= 0.9 * self._window:
            start, kept = len(pieces) - 1, pieces[-1].tokens
            while start > 1 and (kept := kept + pieces[start - 1].tokens) <= 20_000:
                start -= 1
            pieces[1:start] = [Piece(self._bill.summary(pieces[1:start], at, shares=False), SUMMARY)]
        return pieces

    def leave(self) -> None:
        pass
