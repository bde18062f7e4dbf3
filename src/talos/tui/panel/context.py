"""The Context pane: how full the window is, with what, and what that costs."""

from functools import partial
from typing import Any

from talos.agent.chat import Chat
from talos.core.events import CompactionProgress, CompactionStarted, Event
from talos.core.measure import Measure, Share, Spending
from talos.tui.action import Host
from talos.tui.panel import charts
from talos.tui.panel.figures import counted, dollars, percent, when
from talos.tui.panel.keys import Key
from talos.tui.panel.pane import Frame, Prompt
from talos.tui.panel.rows import Row, Span, prose
from talos.tui.transcript.rows import shortened

SOURCES = {"provider": "counted by the provider", "engine": "counted by the engine", "estimate": "an estimate"}
GAUGE = 8
PLOT = 4


class ContextPane:
    def __init__(self, host: Host, chat: Chat, frame: Frame) -> None:
        self._host, self._chat, self._frame = host, chat, frame
        self._job = self._progress = ""

    def follow(self, event: Event) -> None:
        """Keep up with a compaction, also while the pane is not in view."""
        match event:
            case CompactionStarted(messages=messages):
                self._job, self._progress = counted(messages, "message"), ""
            case CompactionProgress(text=text):
                self._progress = text

    def rows(self, width: int, height: int) -> list[Row]:
        chat = self._chat
        context = chat.settings.context
        rows = [*_meter(chat.measure, width), self._threshold(), *self._compact(width)]
        rows += [*_shares(chat.measure, width), Row()]
        rows += [
            _figure("Strategy", f"{context.strategy} ›", "strategy"),
            _figure("Summary model", f"{context.summary_model or 'same as the chat'} ›", "summary-model"),
        ]
        if chat.spending.recent:
            rows += [Row(), *_spending(chat.spending, width)]
        plot = charts.plot(chat.spending.recent, width, max(2, min(PLOT, height - len(rows) - 4)))
        return [*rows, Row(), *plot] if plot else rows

    def keys(self, value: Any) -> list[Key]:
        host = self._host
        if isinstance(value, tuple):
            enter = Key("enter", "inspect", partial(host.perform, "inspect", " ".join(value)))
        elif value != "compact":
            enter = Key("enter", "change", partial(host.perform, value))
        elif self._chat.compacting:
            enter = Key("enter", "cancel", self._chat.cancel_compaction)
        else:
            enter = Key("enter", "compact", partial(host.perform, "compact"))
        if self._chat.compacting:
            return [
                enter,
                Key("x", "" if value == "compact" else "cancel", self._chat.cancel_compaction),
                *self._look(),
            ]
        focus = Prompt("Compact with a focus", self._focused, placeholder="What the notes must keep", verb="compact")
        return [
            enter,
            Key("c", "", partial(host.perform, "compact")),
            Key("f", "focus", partial(self._frame.ask, focus)),
            *self._look(),
        ]

    def _look(self) -> list[Key]:
        measure = self._chat.measure
        doubtful = measure.stale or measure.source == "estimate"
        return [
            Key("i", "", partial(self._host.perform, "inspect")),
            Key("r", "recount" if doubtful else "", self._chat.count),
        ]

    async def _focused(self, focus: str) -> None:
        self._host.perform("compact", focus)

    def _threshold(self) -> Row:
        chat = self._chat
        if chat.measure.threshold is not None:
            left = [Span(f"{charts.THRESHOLD} "), Span(f"compacts at {chat.measure.threshold:,}", "muted")]
        elif chat.settings.context.enabled:
            left = [Span("restored: compacts only when full", "muted")]
        else:
            left = [Span("automatic compaction is off", "warning")]
        return Row(left, [Span("›", "muted")], "threshold")

    def _compact(self, width: int) -> list[Row]:
        if self._chat.compacting:
            cancel = [Span("[ Cancel ]", "bold primary", "x")]
            job = Row([Span("Compacting ", "bold accent"), Span(self._job)], cancel, "compact")
            return [job, *prose(self._progress or "starting", width, "accent", "compact")]
        blank = "_" * max(0, min(12, width - 24))
        focus = [Span("focus: ", "muted", "f"), Span(blank, "faint", "f")]
        return [Row([Span("[ Compact now ]", "bold primary", "c"), Span("  "), *focus], value="compact"), Row()]


def _meter(measure: Measure, width: int) -> list[Row]:
    about = "~" if measure.stale or measure.source == "estimate" else ""
    total = [Span(f"{about}{measure.tokens:,}", "bold"), Span(f" of {measure.window:,}", "muted")]
    if measure.window_source == "guess":
        total.append(Span(" (a guess)", "warning"))
    over = measure.tokens > measure.usable
    source = SOURCES[measure.source]
    if measure.stale:
        source = "an estimate; changed since" if measure.source == "estimate" else f"{source}, changed since"
    elif measure.counted_at and measure.source != "estimate":
        source += f", {when(measure.counted_at)}"
    return [
        Row(total, [Span(percent(measure.tokens / measure.window), "bold error" if over else "bold")]),
        Row(charts.bar(measure, width)),
        *prose(source, width, "warning" if measure.stale else "muted"),
        *(prose(f"! {measure.tokens - measure.usable:,} more than a request holds", width, "error") if over else ()),
        Row([Span(f"{charts.RESERVE} {measure.reserved:,} kept for the reply", "muted")]),
    ]


def _shares(measure: Measure, width: int) -> list[Row]:
    largest = max((share.tokens for share in measure.blocks), default=0) or 1
    digits = len(f"{largest:,}")

    def row(share: Share) -> Row:
        look = f"kind-{share.kind}"
        right = [Span(charts.gauge(share.tokens / largest, GAUGE), look), Span(f" {share.tokens:>{digits},}")]
        return Row([Span("■ ", look), Span(share.name)], right, (share.kind, share.name))

    rows = [row(share) for share in measure.blocks]
    if measure.costly:
        rows += prose(f"! The preamble costs {measure.preamble:,} tokens on every message.", width, "warning")
    return rows


def _spending(spending: Spending, width: int) -> list[Row]:
    rate, last = spending.cache_rate, spending.recent[-1]
    rows = [_figure("Cache hits", "not reported" if rate is None else percent(rate))]
    if spending.cost is None:
        rows.append(_figure("Cost", "price unknown"))
    else:
        rows += [_figure("Last request", dollars(last.cost)), _figure("This chat", dollars(spending.cost))]
    causes = (receipt.miss for receipt in reversed(spending.recent) if receipt.purpose == "chat")
    ago, cause = next(((ago, cause) for ago, cause in enumerate(causes) if cause), (0, ""))
    if cause:
        which = f" {counted(ago, 'request')} ago" if ago else ""
        rows += prose(f"{charts.MISSED} Cache missed{which}: {cause}", width, "muted" if ago else "warning")
    return rows


def _figure(name: str, figure: str, value: str | None = None) -> Row:
    return Row([Span(name, "muted")], [Span(shortened(figure, 24, keep_end=True))], value)
