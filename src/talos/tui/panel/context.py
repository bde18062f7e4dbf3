"""The Context pane: how full the window is, with what, and what that costs."""

import asyncio
from functools import partial
from typing import Any

from talos.agent.chat import Chat
from talos.core.events import CompactionProgress, CompactionStarted, CompactionStopped, Event, TurnStarted
from talos.core.measure import Measure, Share, Spending
from talos.tools.wording import counted
from talos.tui.action import Host
from talos.tui.panel import charts
from talos.tui.panel.figures import dollars, percent, when
from talos.tui.panel.keys import Key
from talos.tui.panel.pane import Frame, Pane, Prompt
from talos.tui.panel.rows import Row, Span, prose
from talos.tui.transcript.rows import shortened

SOURCES = {"provider": "counted by the provider", "engine": "counted by the engine", "estimate": "an estimate"}
METRICS = {
    "input_tokens": "uncached",
    "cache_read_input_tokens": "cache read",
    "cache_creation_input_tokens": "cache write",
    "cache_total_input_tokens": "cached",
}
GAUGE = 8
PLOT = 6
SETTINGS = {
    "threshold": ("enabled", "threshold_ratio", "threshold_tokens"),
    "strategy": ("strategy",),
    "summary-model": ("summary_model",),
}
"""The rows that change a setting: each one's action, and what it sets under [context]."""


class ContextPane(Pane):
    invitation = "inspect or change"

    def __init__(self, host: Host, chat: Chat, frame: Frame) -> None:
        self._host, self._chat, self._frame = host, chat, frame
        self._job = self._progress = self._failure = ""

    def follow(self, event: Event) -> None:
        """Keep up with a compaction, also while the pane is not in view."""
        match event:
            case CompactionStarted(messages=messages):
                self._job, self._progress, self._failure = counted(messages, "message"), "", ""
            case CompactionProgress(text=text):
                self._progress = text
            case CompactionStopped(cause=cause, cancelled=False):
                self._failure = cause
            case TurnStarted():
                self._failure = ""

    def home(self) -> str:
        return "compact"

    def rows(self, width: int, height: int) -> list[Row]:
        chat = self._chat
        context = chat.settings.context
        rows = [*_meter(chat.measure, width), self._threshold(), *self._compact(width)]
        rows += [*_shares(chat.measure, width), Row()]
        rows += [
            _figure("Strategy", f"{context.strategy} ›", "strategy"),
            _figure("Summary model", f"{context.summary_model or 'same as the chat'} ›", "summary-model"),
        ]
        if context.strategy == "observe" and chat.versions.active:
            rows.append(_figure("Observation log", f"v{chat.versions.active} ›", "versions"))
        if chat.spending.recent:
            rows += [Row(), *_spending(chat.spending, width)]
        plot = charts.plot(chat.spending, width, max(2, min(PLOT, height - len(rows) - 4)))
        return [*rows, Row(), *plot] if plot else rows

    def keys(self, value: Any) -> list[Key]:
        """The keys that act on no one row work on all of them, and are named on the button's."""
        chat, perform = self._chat, self._host.perform
        if chat.compacting:
            job = [Key("x", "cancel", chat.cancel_compaction)]
        else:
            focus = Prompt("Compact with a focus", self._focused, "", "What the notes must keep", "compact")
            job = [Key("c", "compact", partial(perform, "compact")), Key("f", "focus", partial(self._frame.ask, focus))]
        doubtful = chat.measure.stale or chat.measure.source == "estimate"
        anywhere = [
            *job,
            Key("i", "inspect", partial(perform, "inspect")),
            Key("r", "recount" if doubtful else "", chat.count),
        ]
        if value == "compact":
            here = [job[0]._replace(key="enter"), *anywhere[1:]]
        elif value in SETTINGS:
            save = Key("s", "make it the default", partial(self._save, value))
            here = [Key("enter", "change", partial(perform, value)), save]
        elif value == "versions":
            here = [Key("enter", "open", partial(perform, value))]
        else:
            here = [Key("enter", "inspect", partial(perform, "inspect", " ".join(value or ())))]
        return [*here, *(key._replace(label="") for key in anywhere)]

    async def _focused(self, focus: str) -> None:
        self._host.perform("compact", focus)

    async def _save(self, row: str) -> None:
        from talos.settings.save import save_setting

        for name in SETTINGS[row]:
            await asyncio.to_thread(save_setting, ("context", name), getattr(self._chat.settings.context, name))
        self._host.flash("Saved in your config.toml, for new chats too")

    def _threshold(self) -> Row:
        chat = self._chat
        if chat.measure.threshold is not None:
            metric = METRICS.get(chat.settings.context.trigger_metric, "")
            left = [Span(f"{charts.THRESHOLD} "), Span(f"compacts at {chat.measure.threshold:,} {metric}", "muted")]
        elif chat.settings.context.enabled:
            left = [Span("restored: compacts only when full", "muted")]
        else:
            left = [Span("automatic compaction is off", "warning")]
        return Row(left, [Span("›", "muted")], "threshold")

    def _compact(self, width: int) -> list[Row]:
        if self._chat.compacting:
            cancel = [Span("[ Cancel ]", "bold primary", "x")]
            job = Row([Span("Compacting ", "bold accent"), Span(self._job)], cancel, "compact")
            return [Row(), job, Row([Span(self._progress or "starting", "accent")], value="compact")]
        blank = "_" * max(0, min(12, width - 24))
        focus = [Span("focus: ", "muted", "f"), Span(blank, "faint", "f")]
        button = Row([Span("[ Compact now ]", "bold primary", "c"), Span("  "), *focus], value="compact")
        return [Row(), button, *(prose(self._failure, width, "warning")[:4] if self._failure else ()), Row()]


def _meter(measure: Measure, width: int) -> list[Row]:
    about = "~" if measure.stale or measure.source == "estimate" else ""
    total = [Span(f"{about}{measure.tokens:,}", "bold"), Span(f" of {measure.window:,}", "muted")]
    if measure.window_source == "guess":
        total.append(Span(" (a guess)", "warning"))
    over = excess(measure, width)
    source = SOURCES[measure.source]
    if measure.stale:
        source = (
            "estimated; changed since the last count" if measure.source == "estimate" else f"{source}, changed since"
        )
    elif measure.counted_at and measure.source != "estimate":
        source += f", {when(measure.counted_at)}"
    return [
        Row(total, [Span(percent(measure.tokens / measure.window), "bold error" if over else "bold")]),
        Row(charts.bar(measure, width)),
        *prose(source, width, "warning" if measure.stale else "muted"),
        *over,
        Row([Span(f"{charts.RESERVE} {measure.reserved:,} kept for the reply", "muted")]),
    ]


def excess(measure: Measure, width: int) -> list[Row]:
    """A warning, if the context does not fit."""
    over = measure.tokens - measure.usable
    return prose(f"! {counted(over, 'token')} more than a request holds", width, "error") if over > 0 else []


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
    elif measure.preamble == measure.tokens:
        rows += prose("This preamble goes with every message.", width)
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
