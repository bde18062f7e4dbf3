"""What lies between the transcript and the composer: the agent's state, its questions, and the queue."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.widget import Widget

from talos.core import events
from talos.tui.action import Host
from talos.tui.composer.field import INVITATIONS
from talos.tui.composer.queue import Queue
from talos.tui.proposals import Proposals
from talos.tui.working import WorkingLine

if TYPE_CHECKING:
    from talos.core.tools import Question
    from talos.tui.approval import Approval


class Activity(Widget):
    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host = host
        self.working = WorkingLine()
        self.proposals = Proposals()
        self._queue = Queue()
        self._questions: list[Question] = []
        self.approval: Approval | None = None

    def compose(self) -> ComposeResult:
        yield from (self.working, self._queue, self.proposals)

    def handle(self, event: events.Event) -> None:
        self.working.handle(event)
        self._queue.handle(event)
        match event:
            case events.TurnStarted():
                self._invite()
            case events.Asked(question=question):
                self._questions.append(question)
                self._ask()
                self._host.alert(question.title)
            case events.TurnEnded(outcome=outcome):
                self._questions.clear()
                self._ask()
                if outcome != "interrupted":
                    self._host.alert(event.error or event.answer or "Finished")
            case events.FactProposed(text=text):
                self.proposals.add(text)
            case events.QueueChanged(texts=texts):
                self._host.composer.sender.queued = texts
                self._host.composer.changed()

    def reset(self) -> None:
        """For another chat."""
        self.working.reset()
        self.proposals.clear()
        self.handle(events.QueueChanged(()))
        self.handle(events.TurnEnded("interrupted"))

    def on_approval_answered(self, message: Approval.Answered) -> None:
        if message.question in self._questions:
            self._questions.remove(message.question)
            self._ask()
            self._host.chat.answer(message.question.id, message.answer)

    def _ask(self) -> None:
        """Show the oldest open question, if there is one."""
        question = self._questions[0] if self._questions else None
        if self.approval and self.approval.question is not question:
            self.approval.close()
            self.approval = None
        if question and not self.approval:
            from talos.tui.approval import Approval

            self.approval = Approval(question)
            self.mount(self.approval)
        self.working.stand_aside(bool(question))
        for neighbour in (self._queue, self._host.composer.field):
            neighbour.set_class(bool(question), "-asked")
        self._invite()

    def _invite(self) -> None:
        state = "asking" if self._questions else "working" if self._host.chat.busy else "idle"
        self._host.composer.field.placeholder = INVITATIONS[state]
