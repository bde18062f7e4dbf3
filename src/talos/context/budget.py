"""How a model's window is shared out."""

from dataclasses import dataclass

from talos.context.estimate import estimate
from talos.core.errors import TalosError
from talos.core.providers import ModelInfo
from talos.settings.schema import ContextSettings

FULL_WINDOW = 100_000
"""The caps apply in full from this window, and shrink in step with a smaller one."""
RESERVE = 16_000
LONGEST_REPLY = 64_000


@dataclass(frozen=True)
class Budget:
    """All in tokens, except where a property says otherwise."""

    info: ModelInfo
    settings: ContextSettings

    @property
    def window(self) -> int:
        return self.info.window

    @property
    def reserve(self) -> int:
        """Kept free for the reply."""
        return min(RESERVE, self.window // 5, self.info.max_output or RESERVE)

    @property
    def usable(self) -> int:
        """The most that a request may hold when nobody has counted it."""
        return self.usable_with(1.0)

    def usable_with(self, guessed: float) -> int:
        """The margin widens from 2% to 10% of the window with the share of the request that is an estimate."""
        return self.window - self.reserve - round(self.window * (0.02 + 0.08 * guessed))

    def reply_limit(self, tokens: int) -> int:
        """A model that is known to write long replies may use half of the free window, beyond the reserve."""
        if not self.info.max_output:
            return self.reserve
        return max(self.reserve, min(self.info.max_output, LONGEST_REPLY, (self.window - tokens) // 2))

    @property
    def threshold(self) -> int:
        """Where automatic compaction starts."""
        ratio, tokens, usable = self.settings.threshold_ratio, self.settings.threshold_tokens, self.usable_with(0)
        return min(round(usable * (ratio or 1)), tokens or usable)

    @property
    def instructions(self) -> int:
        """In bytes."""
        return self._scaled(self.settings.instructions_cap)

    @property
    def map(self) -> int:
        """In characters."""
        return max(200, self._scaled(2_400))

    @property
    def output(self) -> int:
        """One tool result, in characters."""
        return self._scaled(32_000)

    @property
    def observations(self) -> int:
        """The log of observations, in characters, before it is pruned."""
        return self._scaled(self.settings.reflect_threshold)

    @property
    def facts(self) -> int:
        return min(20_000, self.window // 8)

    @property
    def summary(self) -> int:
        return min(2_000, self.reserve // 2)

    @property
    def recent(self) -> int:
        """The messages that a compaction keeps word for word."""
        return max(self._of_threshold(0.05), min(5_000, self._of_threshold(0.15)))

    @property
    def notes(self) -> int:
        """The parts of the notes that need no model."""
        return min(36_000, self._of_threshold(self.notes_share))

    @property
    def notes_share(self) -> float:
        """Of what a compaction frees, the most that the notes take back. Less where a few results fill the rest."""
        return min(max(self.threshold / 100_000, 0.2), 0.45)

    def check_summary(self, summary: str) -> None:
        """Refuses one of the user's own that would crowd out the chat."""
        if len(summary) > self.window * 20 or estimate(summary) > self.usable // 2:
            raise TalosError(f"A summary can take {self.usable // 2:,} tokens in this window. Shorten it.")

    def _scaled(self, cap: int) -> int:
        return cap * min(self.window, FULL_WINDOW) // FULL_WINDOW

    def _of_threshold(self, share: float) -> int:
        return round(self.threshold * share)
