"""The `plan` tool: the steps of long work, shown to the user and kept through compaction."""

import re
from typing import Any

from talos.core.errors import ToolError
from talos.core.messages import Frozen, Trace
from talos.core.tools import Action, Grant, Harmless, Output
from talos.tools.arguments import parse, spec

MAX_STEPS = 50
MAX_STEP = 300

_STEP = re.compile(r"(?:[-*] |\d+[.)] )?\s*(?:\[(.?)\])?\s*(.*)")
_MARKS = {"x": "x", "✓": "x", "done": "x", "completed": "x", ">": ">", "~": ">", "in_progress": ">", "active": ">"}


class Arguments(Frozen, frozen=True):
    steps: list[str]


class _Lenient(Frozen, frozen=True):
    steps: str | list[str | dict[str, Any]]


class Plan:
    spec = spec("plan", "Show all steps of long work, each marked [x] done, [>] now or [ ].", Arguments)

    async def prepare(self, arguments: str) -> Action:
        given = parse(arguments, _Lenient).steps
        steps = [step for each in (given.splitlines() if isinstance(given, str) else given) if (step := _step(each))]
        if not 0 < len(steps) <= MAX_STEPS:
            raise ToolError(f'Give 1 to {MAX_STEPS} steps, such as ["[>] Find the cause", "[ ] Fix it"].')
        current = next((step[4:] for mark in ("[>]", "[ ]") for step in steps if step.startswith(mark)), "")
        outcome = f"{sum(step.startswith('[x]') for step in steps)} of {len(steps)} done"

        async def show(_: Grant) -> Output:
            return Output(f"Plan shown: {outcome}.", Trace("plan", current, outcome, "\n".join(steps)))

        return Action(Harmless(), current, show)


def _step(given: str | dict[str, Any]) -> str:
    """Other agents' plans are objects with a status, and models send those too."""
    status = ""
    if isinstance(given, dict):
        status = str(given.get("status", ""))
        given = next((value for key, value in given.items() if key not in ("status", "id")), "")
    match = _STEP.match(" ".join(str(given).split()))
    assert match
    return match[2] and f"[{_MARKS.get((status or match[1] or '').lower(), ' ')}] {match[2][:MAX_STEP]}"
