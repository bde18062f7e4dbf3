"""Asking the user about an action, and remembering the answer."""

from __future__ import annotations

import asyncio
from itertools import count
from typing import TYPE_CHECKING

from msgspec.structs import replace

from talos.core.errors import TalosError, ToolError
from talos.core.events import Asked
from talos.core.tools import Action, Answer, CallsServer, Question, Runs, Writes
from talos.workspace import rules
from talos.workspace.policy import Verdict

if TYPE_CHECKING:
    from talos.agent.session import Session


class Denied(ToolError):
    """The policy refused the action, or nobody is there to approve it."""


class Declined(Denied):
    """The user said no."""


class Approvals:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._ids = count(1)
        self._open: dict[int, asyncio.Future[Answer]] = {}

    async def obtain(self, tool: str, action: Action, verdict: Verdict) -> None:
        """Returns if the action may run, and raises `Denied` if not."""
        session = self._session
        if verdict.decision == "allow":
            return
        if verdict.decision == "deny":
            raise Denied(f"Denied. {verdict.why} Describe the change instead; the user can switch the permission.")
        if not session.interactive:
            raise Denied(
                f"Denied: it needs approval, and nobody can be asked in this run. {verdict.why} "
                "Do without it, or tell the user what you need."
            )
        question = _question(next(self._ids), tool, action, verdict)
        self._open[question.id] = asyncio.get_running_loop().create_future()
        try:
            session.emit(Asked(question))
            answer = await self._open[question.id]
        finally:
            del self._open[question.id]
        if answer.scope == "no":
            reason = f"Their reason: {answer.reason}" if answer.reason.strip() else "Ask how they want to go on."
            raise Declined(f"Denied: the user said no. Do not try it another way. {reason}")
        if answer.scope != "once" and verdict.rules:
            new = [replace(rule, chat=(session.chat or 0) if answer.scope == "chat" else 0) for rule in verdict.rules]
            try:
                await asyncio.to_thread(rules.revise, session.project.root, lambda old: old + new)
            except TalosError as error:
                session.say(f"Allowed only once. {error}", "warning")

    def answer(self, id: int, answer: Answer) -> None:
        """An answer to a question that has lapsed does nothing."""
        if id in self._open and not self._open[id].done():
            self._open[id].set_result(answer)


def _question(id: int, tool: str, action: Action, verdict: Verdict) -> Question:
    rule = "; ".join(each.text for each in verdict.rules)
    match action.effect:
        case Writes(diff=diff):
            return Question(id, tool, f"Change {action.subject}?", verdict.why, diff, "diff", rule)
        case Runs(command=command):
            title = "Run this command?" if verdict.sandboxed else "Run this command with no sandbox?"
            return Question(id, tool, title, verdict.why, command, "bash", rule)
        case CallsServer(server=server, tool=name, arguments=arguments):
            return Question(id, tool, f"Call {name} of {server}?", verdict.why, arguments, "json", rule)
    return Question(id, tool, f"Let the model {tool} this?", verdict.why, action.subject, "text", rule)
