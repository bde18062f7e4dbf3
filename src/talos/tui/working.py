"""The line above the composer that says what the agent is doing, and for how long."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil
from time import monotonic

from textual.content import Content
from textual.timer import Timer

from talos.core import events
from talos.core.entries import Entry
from talos.core.messages import Message
from talos.documents.display import one_line
from talos.tools.wording import counted
from talos.tui.action import host_of
from talos.tui.lines import TextLine, hint, spaced, spread

SPINNER = "◐◓◑◒"
TICK = 0.25
WORTH_TELLING = 30
"""Seconds that a turn must take for its length to stay on the screen."""


def duration(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02}m"
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


class WorkingLine(TextLine):
    """Its clock runs only during a turn. It keeps its place while empty, so that nothing jumps."""

    def __init__(self) -> None:
        super().__init__()
        self._clock: Timer | None = None
        self._began = self._retry_at = 0.0
        self._retry: events.Retrying | None = None
        self._doing = self._compaction = self._progress = self._step = ""
        self._turning = False
        self.commands = 0
        """How many of the user's own commands are running."""

    def handle(self, event: events.Event) -> None:
        match event:
            case events.TextDelta() | events.ReasoningDelta():
                # Deltas come by the thousand, so the clock's next tick draws this.
                self._doing = "Writing" if isinstance(event, events.TextDelta) else "Thinking"
                self._retry = None
                return
            case events.TurnStarted():
                self._turning, self._doing, self._step = True, "Working", ""
            case events.RequestSent():
                self._doing, self._retry = "Working", None
            case events.ToolStarted(call=call) if self._turning:
                self._doing = f"Running {one_line(call.name)}"
            case events.Logged(entry=Entry(payload=Message(results=results))):
                for trace in (result.trace for result in results if result.trace.kind == "plan"):
                    self._step = one_line(trace.subject and f"{trace.subject} ({trace.outcome})")
            case events.Retrying(seconds=seconds):
                self._retry, self._retry_at = event, monotonic() + seconds
            case events.TurnEnded():
                took = monotonic() - self._began if self._turning else 0
                self._turning, self._retry = False, None
                self._doing = f"Worked for {duration(took)}" if took >= WORTH_TELLING else ""
            case events.CompactionStarted(messages=count):
                self._compaction, self._progress = f"Compacting {counted(count, 'message')}", ""
            case events.CompactionProgress(text=text):
                self._progress = one_line(text)
            case events.Compacted() | events.CompactionStopped():
                self._compaction = ""
            case _:
                return
        self.update()

    @contextmanager
    def command(self) -> Iterator[None]:
        self.commands += 1
        self.update()
        try:
            yield
        finally:
            self.commands -= 1
            if self.is_attached:
                self.update()

    def reset(self) -> None:
        self._turning, self._retry, self._doing, self._compaction = False, None, "", ""
        self.update()

    def stand_aside(self, aside: bool) -> None:
        """For a question, which may wait for hours and should cost nothing meanwhile."""
        self.display = not aside
        if self._clock:
            (self._clock.pause if aside else self._clock.resume)()

    def on_resize(self) -> None:
        self.update()

    def update(self) -> None:
        working = self._turning or self.commands
        if working and not self._clock:
            self._began, self._clock = monotonic(), self.set_interval(TICK, self.update)
        elif self._clock and not working:
            self._clock.stop()
            self._clock = None
        parts = [self._turn()]
        if self._compaction:
            parts += [Content.styled(f"◇ {self._compaction}", "$accent"), Content.styled(self._progress, "$muted")]
        stop = "interrupt" if self._clock else "cancel" if self._compaction else ""
        keys = hint(host_of(self).key_for("interrupt"), stop, "interrupt") if stop else Content()
        self.show(spread(spaced(parts), keys, self.size.width))

    def _turn(self) -> Content:
        if not self._clock:
            return Content.styled(self._doing, "$muted")
        if self._retry:
            wait = ceil(self._retry_at - monotonic())
            when = f" in {duration(wait)}" if wait > 0 else ""
            return Content.assemble(
                (f"↻ Retry {self._retry.attempt}{when}", "$warning"), (f"  {one_line(self._retry.cause)}", "$muted")
            )
        elapsed = monotonic() - self._began
        doing, step = (self._doing, self._step) if self._turning else ("Running your command", "")
        # A reply that is being written shows life by itself, and every frame costs.
        spinner = "●" if doing == "Writing" else SPINNER[round(elapsed / TICK) % len(SPINNER)]
        state = Content.styled(f"{spinner} {doing}", "$primary")
        return spaced((state, Content.styled(duration(elapsed), "$muted"), Content(step)))
