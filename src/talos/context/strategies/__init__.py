"""Ways to compact: what a strategy is given, what it returns, and how one is found by name."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

from talos.context.assemble import Placed, Prompt
from talos.context.budget import Budget
from talos.context.estimate import clip
from talos.context.meter import Reading
from talos.core.entries import Preamble
from talos.core.errors import TalosError
from talos.settings.schema import STRATEGIES

REQUESTS = 8
_UNCOVERED = "The notes do not cover these messages from the user yet. Cover each one, and what came of it:"
ENTRY_POINTS = "talos.strategies"
BUILT_IN = {name: f"{__name__}.{name}:{name.title()}" for name in STRATEGIES}


@dataclass(frozen=True)
class Job:
    """One compaction. All of it is read-only."""

    preamble: Preamble
    facts: tuple[str, ...]
    summary: str
    """The active version's; empty if there is none."""
    history: tuple[Placed, ...]
    sizes: tuple[int, ...]
    """The tokens of each message of the history."""
    cut: int
    """How many messages leave, unless the strategy chooses otherwise."""
    focus: str
    budget: Budget
    ask: Callable[[str], Awaitable[str]]
    """The summary model's answer to an instruction about the chat. It raises `TalosError` for a bad one."""
    ask_about: Callable[[str, str], Awaitable[str]]
    """The same, for an instruction about a text."""

    @classmethod
    def of(cls, prompt: Prompt, reading: Reading, budget: Budget, cut: int, focus: str, **asking: Any) -> Self:
        summary = prompt.version.summary if prompt.version else ""
        preamble = prompt.rewrite.preamble
        return cls(preamble, prompt.facts, summary, prompt.history, reading.sizes, cut, focus, budget, **asking)

    @property
    def requests(self) -> str:
        """What the user said in the messages that leave. Unless reminded, a small model copies its last summary."""
        said = [
            p.original.text for p in self.history[: self.cut] if p.id and p.message.role == "user" and not p.dropped
        ]
        lines = [f"- {' '.join(clip(text, 40).split())}" for text in said[-REQUESTS:] if text]
        return "\n".join([_UNCOVERED, *lines]) if lines else ""

    @property
    def words(self) -> int:
        """A length to ask for, which fits the reply and is well under that of the source."""
        source = sum(self.sizes[: self.cut]) + len(self.summary) // 2
        return max(100, round(min(self.budget.summary // 2, source // 4), -1))


@dataclass(frozen=True)
class Outcome:
    summary: str
    cut: int | None = None
    """How many messages leave. talos moves it forward rather than part a call from its result."""


class Strategy(Protocol):
    async def compact(self, job: Job) -> Outcome: ...


def prompt_text(name: str, words: int, focus: str, requests: str = "") -> str:
    """The prompt of that name beside this file, with the rules that every one ends in."""
    task, rules = (Path(__file__).with_name(f"{each}.md").read_text("utf-8").strip() for each in (name, "rules"))
    focus = focus and f"The user asks you to focus on: {focus}"
    return "\n\n".join(filter(None, [task, requests, rules.format(words=words), focus]))


def load_strategy(name: str) -> Strategy:
    """`name` is built in, an entry point, or `module:Class`."""
    from pkgutil import resolve_name

    path = BUILT_IN.get(name) or (name if ":" in name else _installed().get(name))
    if not path:
        choices = ", ".join(strategy_names())
        raise TalosError(f"There is no strategy '{name}'. Set context.strategy to one of {choices}, or module:Class.")
    try:
        strategy: Strategy = resolve_name(path)()
    except Exception as error:  # the user's own code
        raise TalosError(
            f"The strategy '{name}' could not be loaded: {error!r}. Install its module beside talos, or add its "
            "folder to PYTHONPATH."
        ) from error
    return strategy


def strategy_names() -> list[str]:
    return list(BUILT_IN | _installed())


def _installed() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=ENTRY_POINTS)}
