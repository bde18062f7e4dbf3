"""The looks of rows, in the colours of the current theme."""

from collections.abc import Iterable

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.strip import Strip
from textual.widget import Widget

from talos.tui.themes import colour
from talos.tui.transcript.rows import Span

ATTRIBUTES = {
    "trim": Style(),
    "bold": Style(bold=True),
    "italic": Style(italic=True),
    "underline": Style(underline=True),
    "strike": Style(strike=True),
    "reverse": Style(reverse=True),
}
EMPHASIS = {"words-added": ("diff-added", "success"), "words-removed": ("diff-removed", "error")}


class Palette:
    """A look is a list of attributes, theme colours ("muted") and backgrounds ("on-surface"). Later ones win."""

    def __init__(self, widget: Widget) -> None:
        self._app = widget.app
        self._background = widget.background_colors[1]
        self._filters = widget.get_line_filters()
        self._shaded = not (self._app.no_color or self._app.current_theme.ansi)
        self._styles = {"": Style.from_color(colour(self._app, "foreground"), self._background.rich_color)}

    def strip(self, spans: Iterable[Span]) -> Strip:
        styles = self._styles
        strip = Strip([Segment(text, styles.get(look) or self.style(look)) for text, look in spans if text])
        for line_filter in self._filters:
            strip = strip.apply_filter(line_filter, self._background)
        return strip

    def style(self, look: str) -> Style:
        style = self._styles[look] = Style.chain(self._styles[""], *map(self._named, look.split()))
        return style

    def _named(self, name: str) -> Style:
        if name in ATTRIBUTES:
            return ATTRIBUTES[name]
        if name == "selected":
            return self._named("on-selection" if self._shaded else "reverse")
        if name in EMPHASIS:
            if not self._shaded:
                return ATTRIBUTES["underline"]
            back, tint = (Color.from_rich_color(colour(self._app, each)) for each in EMPHASIS[name])
            return Style(bgcolor=back.blend(tint, 0.2).rich_color)
        if name.startswith("on-"):
            return Style(bgcolor=colour(self._app, name[3:]))
        return Style(color=colour(self._app, name))
