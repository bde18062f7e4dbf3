"""Stopping a model that goes in circles, which would otherwise be paid for until the user comes back."""

from collections.abc import Sequence

from talos.agent.session import Session
from talos.core.errors import TalosError
from talos.core.messages import ToolCall

COMPACTIONS = 3
FAILURES = 8


class Circling:
    """For one turn. A step brings something new unless the model has had the same results for the same calls."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._seen: set[int] = set()
        self._versions = session.ledger.versions
        self._failures = 0

    def check(self, calls: Sequence[ToolCall]) -> None:
        session = self._session
        results = {r.call_id: r for placed in session.prompt.history[-len(calls) :] for r in placed.original.results}
        answered = [(call, result) for call in calls if (result := results.get(call.id))]
        made = {hash((call.name, call.arguments, result.blob or result.text)) for call, result in answered}
        if made - self._seen or not answered:
            self._seen |= made
            self._versions, self._failures = session.ledger.versions, 0
            return
        self._failures += any(result.error for _, result in answered)
        last = f"{answered[-1][1].name} {answered[-1][1].trace.subject[:80]}".strip()
        if self._failures >= FAILURES:
            raise TalosError(
                f"Stopped: the model has {FAILURES} times repeated calls that had failed, and done nothing new; the "
                f"last was {last}. Tell it what to do instead, or let it go on with /retry."
            )
        if session.ledger.versions - self._versions > COMPACTIONS:
            raise TalosError(
                f"Stopped: through {COMPACTIONS} compactions the model has only repeated its calls, the last being "
                f"{last}. What it needs does not fit in a window of {session.info.window:,} tokens. "
                "Ask for a smaller step, or use a model with a larger window."
            )
