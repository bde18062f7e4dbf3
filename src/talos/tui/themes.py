"""Colour themes, read from the files that ship with talos and from the user's own."""

import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from rich.color import Color as RichColor
from textual.app import App
from textual.color import Color, ColorParseError
from textual.theme import Theme

from talos.core.errors import TalosError
from talos.documents.text import read_text
from talos.settings.folders import folder

DEFAULT = "dark"
PACKAGE = Path(__file__).parent.parent
# A wheel holds the themes inside the package; a checkout keeps them at its top.
SHIPPED = PACKAGE / "themes" if (PACKAGE / "themes").is_dir() else PACKAGE.parent.parent / "themes"
TEXTUAL_COLOURS = "primary secondary accent warning error success foreground background surface panel".split()  # noqa: SIM905
# Textual's own widgets read these variables, so they follow the theme without each file having to list them.
FOLLOWERS = {
    "foreground": "text input-cursor-background block-cursor-foreground block-cursor-blurred-foreground",
    "background": "input-cursor-foreground scrollbar-background scrollbar-background-hover "
    "scrollbar-background-active scrollbar-corner-color",
    "muted": "text-muted text-disabled foreground-muted scrollbar-hover",
    "faint": "border-blurred scrollbar",
    "primary": "border scrollbar-active",
    "selection": "block-cursor-background input-selection-background screen-selection-background",
    "panel": "block-cursor-blurred-background",
}


def theme_files() -> dict[str, Path]:
    """Every theme by name. One of the user's hides a shipped one of the same name."""
    places = (SHIPPED, folder("config") / "themes")
    return {path.stem: path for place in places for path in sorted(place.glob("*.[tT][oO][mM][lL]"))}


def load_theme(name: str) -> Theme:
    """A user's file need only hold what differs from the shipped dark theme, or with `dark = false` the light one."""
    files = theme_files()
    if name not in files:
        raise TalosError(f'There is no theme "{name}". Choose one of: {", ".join(files)}.')
    values = _read(files[name])
    if files[name].parent != SHIPPED:
        values = _completed(files[name], values)
    return _build(name, values)


def first_theme(*, colourless: bool) -> Theme:
    """The theme of the first frame, from a quick look at the settings. Their faults are reported after it."""
    if colourless:
        return _build("terminal", _read(SHIPPED / "terminal.toml"))
    with suppress(OSError, ValueError, RecursionError, TalosError):
        path = folder("config") / "config.toml"
        settings = tomllib.loads(read_text(path)) if path.is_file() else {}
        return load_theme(str(settings.get("theme", DEFAULT)))
    return _build(DEFAULT, _read(SHIPPED / "dark.toml"))


def colour(app: App[Any], name: str) -> RichColor:
    """One of the current theme's colours, for drawing with Rich."""
    theme = app.current_theme
    return Color.parse(theme.variables.get(name) or getattr(theme, name)).rich_color


def _build(name: str, values: dict[str, Any]) -> Theme:
    dark = values.pop("dark")
    variables = {follower: values[key] for key, followers in FOLLOWERS.items() for follower in followers.split()}
    variables["block-cursor-text-style"] = "bold"
    native = values["background"] == "ansi_default"
    if native:
        # The terminal's two main colours are unknown, so only reversing them is sure to show a cursor.
        variables |= dict.fromkeys(("ansi-background", "ansi-foreground", "block-cursor-background"), "ansi_default")
        variables |= dict.fromkeys(("input-cursor-text-style", "block-cursor-text-style"), "reverse")
    colours = {key: values.pop(key) for key in TEXTUAL_COLOURS}
    return Theme(name, dark=dark, ansi=native, variables=variables | values, **colours)


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (OSError, RecursionError, tomllib.TOMLDecodeError) as error:
        raise TalosError(f"The theme {path} cannot be read: {error}. Mend it, or choose another.") from None


def _completed(path: Path, values: dict[str, Any]) -> dict[str, Any]:
    dark = values.pop("dark", True)
    if not isinstance(dark, bool):
        raise TalosError(f"In {path}, dark must be true or false.")
    defaults = _read(SHIPPED / ("dark.toml" if dark else "light.toml"))
    for key, value in values.items():
        if key not in defaults:
            raise TalosError(f'In {path}, "{key}" is not a colour of a theme. They are: {", ".join(defaults)}.')
        try:
            values[key] = Color.parse(str(value)).hex
        except ColorParseError:
            raise TalosError(f'In {path}, {key} = "{value}" is not a colour. Write one such as "#d9a05b".') from None
    return defaults | values
