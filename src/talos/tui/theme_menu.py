"""The list of themes, which tries each one on as the cursor reaches it."""

from talos.core.errors import TalosError
from talos.tui.action import Host
from talos.tui.screens.picker import Choice, Menu, current
from talos.tui.themes import theme_files


class ThemeMenu(Menu):
    def on_rows_moved(self) -> None:
        try:
            self.host.use_theme(self.list.value or self.app.theme)
        except TalosError as error:
            self.tell(str(error), "error")


async def choose_theme(host: Host) -> str | None:
    """Without a choice, the theme is left as it was."""
    before = host.app.theme
    choices = [Choice(name, name, mark=current(name == before)) for name in theme_files()]
    menu = ThemeMenu(host, "Theme", choices, "", "")
    menu.wanted = before
    chosen: str | None = await host.show(menu)
    if not chosen:
        host.use_theme(before)
    return chosen
