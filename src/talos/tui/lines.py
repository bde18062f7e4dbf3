"""The header and the status line, and the one-line widget that they and others are made of."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from textual.content import Content
from textual.style import Style
from textual.timer import Timer
from textual.widget import Widget

from talos.documents.display import one_line
from talos.tui.action import host_of

if TYPE_CHECKING:
    from talos.agent.chat import Chat

FLASH_SECONDS = 4
PERMISSION_STYLES = {"read-only": "$secondary", "ask": "$accent", "workspace": "$success", "full": "bold $error"}
HINTS = (("compact", "Compact now"), ("facts", "Facts"), ("versions", "Versions"), ("help", "Help"))


def clickable(content: Content, action: str) -> Content:
    """`action` is one of Textual's, such as "choose(2)"."""
    return content.stylize(Style.from_meta({"@click": action}))


def hint(key: str, words: str, action: str = "") -> Content:
    """A key and what it does. A click on it performs the action of that name."""
    content = Content.assemble((key, "$foreground"), (f" {words}", "$muted"))
    return clickable(content, f"screen.perform('{action}')") if action else content


def spaced(parts: Iterable[Content]) -> Content:
    return Content("  ").join([part for part in parts if part])


def spread(left: Content, right: Content, width: int) -> Content:
    """Two texts at the two ends of a line. The left one gives way."""
    room = max(0, width - right.cell_length - (2 if right else 0))
    return spaced((left.truncate(room, ellipsis=True, pad=bool(right)), right))


class TextLine(Widget):
    """Text that is drawn again only when it changes, and lays the screen out only when its height does."""

    DEFAULT_CSS = "TextLine { height: 1; text-wrap: nowrap; text-overflow: ellipsis; }"
    ALLOW_SELECT = False

    def __init__(self, content: Content | None = None, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.set_reactive(Widget.auto_links, False)
        self.content = content or Content()

    def render(self) -> Content:
        return self.content

    def show(self, content: Content) -> None:
        if not content.is_same(self.content):
            self.content = content
            self.refresh()

    def show_rows(self, rows: list[Content]) -> None:
        self.show(Content("\n").join(rows))
        self.styles.height = len(rows)
        self.display = bool(rows)


class HeaderLine(TextLine):
    """Where the agent works, on a rule that the transcript scrolls under."""

    NAME = Content.styled("talos", "bold $primary")

    def __init__(self) -> None:
        super().__init__(self.NAME)

    def render(self) -> Content:
        spare = self.size.width - self.content.cell_length
        return self.content + Content.styled(f"  {'─' * spare}"[: max(spare, 0)], "$faint")

    def update(self, chat: Chat) -> None:
        project, git = chat.project, chat.git
        place = project.cwd.relative_to(project.root.parent)
        parts = [self.NAME, Content(one_line(str(place)))]
        if git:
            changes = f" +{git.changes}" if git.changes else ""
            parts.append(Content.assemble((one_line(git.branch), "$muted"), (changes, "$warning")))
        self.show(spaced(parts))


class StatusLine(TextLine):
    """The permission, the model and the meter; then the main keys, or for a moment a confirmation."""

    _flash = ""
    _fading: Timer | None = None

    def on_resize(self) -> None:
        self.update()

    def flash(self, text: str) -> None:
        if self._fading:
            self._fading.stop()
        self._flash = one_line(text)
        self._fading = self.set_timer(FLASH_SECONDS, lambda: self.flash("")) if text else None
        self.update()

    def update(self) -> None:
        host, width = host_of(self), self.size.width
        state = _state(host.chat, with_source=not host.panel.display) if host.ready else Content()
        if self._flash:
            self.show(spread(state, Content.styled(self._flash, "$primary").truncate(width, ellipsis=True), width))
            return
        hints = [hint(host.key_for(name), words, name) for name, words in HINTS]
        room = width - state.cell_length - 2
        if spaced(hints).cell_length > room:
            hints[0] = hint(host.key_for("compact"), "Compact", "compact")
        while len(hints) > 1 and spaced(hints).cell_length > room:
            del hints[-2]
        self.show(spread(state, spaced(hints), width))


def _state(chat: Chat, *, with_source: bool) -> Content:
    from talos.tools.wording import counted
    from talos.tui.panel.figures import percent

    permission = clickable(
        Content.styled(chat.permission, PERMISSION_STYLES[chat.permission]), "screen.perform('mode')"
    )
    if not chat.model:
        return spaced(
            (permission, clickable(Content.styled("no model: /setup", "$warning"), "screen.perform('setup')"))
        )
    model = Content(one_line(chat.model.rpartition("/")[2])).truncate(28, ellipsis=True)
    extras = " ".join(filter(None, (chat.settings.effort, chat.settings.persona)))
    measure = chat.measure
    full = measure.tokens >= (measure.threshold or measure.usable)
    share = percent(measure.tokens / measure.window)
    meter = Content.assemble(
        (f"~{share}" if measure.stale and share[0].isdigit() else share, "$warning" if full else ""),
        (f" {measure.source}" if with_source else "", "$muted"),
    )
    running = sum(job.running for job in chat.jobs)
    jobs = Content.styled(f"● {counted(running, 'job')}" if running else "", "$primary")
    return spaced(
        (
            permission,
            clickable(model, "screen.perform('model')"),
            Content.styled(one_line(extras), "$muted"),
            clickable(meter, "screen.perform('context')"),
            clickable(jobs, "screen.perform('jobs')"),
        )
    )
