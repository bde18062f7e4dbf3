"""The prompt that shows a change or a command, and asks whether it may go ahead."""

from pathlib import Path
from typing import NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.message import Message
from textual.style import Style
from textual.timer import Timer
from textual.widget import Widget
from textual.widgets import Input

from talos.core.tools import Answer, Question
from talos.documents.display import one_line, visible
from talos.tui.action import host_of
from talos.tui.lines import TextLine, hint, spaced
from talos.tui.transcript.document import Document

STILL_SECONDS = 0.5
"""For how long no key must have been pressed, with the prompt on the screen, before it can be answered."""
KEPT_ROWS = 3
"""The header, the status line and one of the transcript."""


class Option(NamedTuple):
    words: str
    answer: Answer | None
    """None asks for a reason first."""
    letter: str = ""


def options(question: Question) -> list[Option]:
    lasting = [
        Option("Yes, for this chat", Answer("chat")),
        Option("Yes, always in this project", Answer("always")),
    ]
    return [
        Option("Yes, once", Answer("once"), "y"),
        *(lasting if question.rule else ()),
        Option("No", Answer("no"), "n"),
        Option("No, and tell the model why", None),
    ]


class Approval(Widget, can_focus=True):
    """Nothing that is typed for the composer can answer it. It takes the keyboard only from an empty, still composer;
    only Enter or a click answers; and if what is typed turns out to be words, they go to the composer after all."""

    DEFAULT_CSS = Path(__file__).with_suffix(".tcss").read_text(encoding="utf-8")

    class Answered(Message):
        def __init__(self, question: Question, answer: Answer) -> None:
            super().__init__()
            self.question, self.answer = question, answer

    def __init__(self, question: Question) -> None:
        super().__init__()
        self.question = question
        self._options = options(question)
        self._chosen = 0
        self._typed = ""
        self.answerable = self._cut = False
        self._stillness: Timer | None = None
        self._preview = Document(visible(question.preview), language=question.language)
        self._preview.can_focus = False
        self._preview.display = bool(question.preview)
        self._list = TextLine(id="options")

    def compose(self) -> ComposeResult:
        yield TextLine(Content(visible(self.question.why)), id="why")
        yield self._preview
        yield self._list
        if self.question.rule:
            yield TextLine(Content(f"2 and 3 allow: {visible(self.question.rule)}"), id="rule")

    def on_mount(self) -> None:
        self.border_title = Content(one_line(visible(self.question.title)))
        self.call_after_refresh(self.wait_for_stillness)
        self.screen.screen_layout_refresh_signal.subscribe(self, self._fit)
        self._update()

    def wait_for_stillness(self) -> None:
        self.answerable = False
        if self._stillness:
            self._stillness.stop()
        self._stillness = self.set_timer(STILL_SECONDS, self._open)

    def take(self, event: events.Key) -> bool:
        """Handle a key while it has the focus. False leaves the key to whatever has the focus afterwards."""
        count = len(self._options)
        picks = {key: n for n, option in enumerate(self._options) for key in (str(n + 1), option.letter)}
        if event.key == "enter":
            self._choose(self._chosen)
        elif event.key in ("up", "down"):
            self._chosen, self._typed = (self._chosen + (1 if event.key == "down" else -1)) % count, ""
        elif event.key in ("pageup", "pagedown") and self._cut:
            self._preview.turn(1 if event.key == "pagedown" else -1)
        elif event.key in picks and (not self._typed or event.key.isdigit()):
            self._chosen, self._typed = picks[event.key], self._typed + event.key
        else:
            if event.is_printable:
                self.leave()
            return False
        self._update()
        return True

    def leave(self) -> None:
        """Give the keyboard back to the composer, with what seemed to be a choice."""
        host = host_of(self)
        host.focus_composer()
        host.composer.field.write(self._typed)
        self._chosen, self._typed = 0, ""

    def close(self) -> None:
        if self.has_focus_within:
            self.leave()
        self.remove()

    def on_click(self, event: events.Click) -> None:
        if (number := event.style.meta.get("option")) is not None:
            self._choose(number)

    def _choose(self, number: int) -> None:
        if not self.answerable:
            return
        self._chosen, self._typed = number, ""
        if answer := self._options[number].answer:
            self.post_message(self.Answered(self.question, answer))
        elif not self.query(Input):
            reason = Input(placeholder="What should it do instead?", compact=True)
            reason.cursor_blink = False
            self.mount(reason, after=self._list)
            self.screen.set_focus(reason)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.post_message(self.Answered(self.question, Answer("no", event.value.strip())))

    def on_key(self, event: events.Key) -> None:
        if event.key in ("escape", "up") and self.query(Input):
            event.stop()
            self.screen.set_focus(self)

    def on_focus(self) -> None:
        self.query(Input).remove()
        self._update()

    def on_blur(self) -> None:
        self._update()

    def _fit(self, _: object) -> None:
        """The preview takes the rows that the transcript can spare, so the answers are never pushed off the screen."""
        host = host_of(self)
        others = host.activity.outer_size.height - self._preview.size.height + host.composer.outer_size.height
        preview, screen = self._preview, self.screen.size
        preview.styles.max_height = room = max(1, screen.height - others - KEPT_ROWS)
        self._cut = preview.get_content_height(self.size, screen, preview.size.width) > room
        self._update()

    def _open(self) -> None:
        field = host_of(self).composer.field
        self.answerable = self.screen.is_active
        if self.answerable and self.screen.focused is field and not field.text:
            self.screen.set_focus(self)

    def _update(self) -> None:
        focused = self.screen.focused is self
        rows = []
        for number, option in enumerate(self._options):
            chosen = number == self._chosen and self.has_focus_within
            mark = (f"{'›' if chosen else ' '} {number + 1} ", "bold $primary" if chosen else "$muted")
            row = Content.assemble(mark, (option.words, "bold $primary" if chosen else ""))
            rows.append(row.stylize(Style.from_meta({"option": number})))
        self._list.show_rows(rows)
        stop = hint(host_of(self).key_for("interrupt"), "interrupt")
        if focused:
            more = hint("PgUp PgDn", "see the rest") if self._cut else Content()
            keys = spaced((more, hint("↑↓", "choose"), hint("Enter", "answer"), stop))
        elif self.has_focus_within:
            keys = spaced((hint("Enter", "send"), hint("Esc", "back")))
        else:
            keys = spaced((hint("Tab", "to answer"), stop))
        self.border_subtitle = keys
