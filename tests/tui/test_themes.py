import tomllib
from typing import get_args

import pytest
from rich.color import ColorSystem
from textual.color import Color

from talos.core.errors import TalosError
from talos.core.measure import Kind
from talos.tui.themes import SHIPPED, load_theme

COLOURS = {path.stem: tomllib.loads(path.read_text()) for path in SHIPPED.glob("*.toml")}


def luminance(colour):
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in Color.parse(colour).normalized]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.fixture
def own(home):
    (home / "talos" / "themes").mkdir()
    return home / "talos" / "themes" / "mine.toml"


def test_every_shipped_theme_has_every_colour_and_one_for_each_row_of_the_meter():
    assert set(COLOURS) == {"dark", "light", "high-contrast", "terminal"}
    assert all(colours.keys() == COLOURS["dark"].keys() for colours in COLOURS.values())
    assert {f"kind-{kind}" for kind in get_args(Kind)} <= COLOURS["dark"].keys()


@pytest.mark.parametrize(("theme", "least"), [("dark", 4.5), ("light", 4.5), ("high-contrast", 7)])
def test_text_has_the_contrast_that_wcag_asks_for(theme, least):
    colours = COLOURS[theme]
    for text in ("foreground", "muted", "primary", "secondary", "accent", "success", "warning", "error"):
        for ground in ("background", "surface"):
            low, high = sorted(luminance(colours[name]) + 0.05 for name in (text, ground))
            assert high / low >= least, (text, ground)


@pytest.mark.parametrize("theme", ["dark", "light", "high-contrast"])
def test_on_256_colours_a_diff_is_still_green_and_red_and_the_surfaces_grey(theme):
    """Which is what SSH and many a tmux give."""

    def reduced(name):
        return Color.parse(COLOURS[theme][name]).rich_color.downgrade(ColorSystem.EIGHT_BIT).get_truecolor()

    assert reduced("diff-added").green > reduced("diff-added").red
    assert reduced("diff-removed").red > reduced("diff-removed").green
    assert all(len(set(reduced(name))) == 1 for name in ("background", "surface", "panel"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_users_theme_need_only_say_what_differs(own, encoding):
    own.write_text('dark = false\r\nprimary = "teal"\r\n', encoding=encoding)
    theme = load_theme("mine")
    assert (theme.primary, theme.background) == ("#008080", COLOURS["light"]["background"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('primary = "red; color: blue"', "is not a colour"),
        ("primary = 3", "is not a colour"),
        ('primry = "red"', "primry"),
        ('dark = "yes"', "true or false"),
        ("primary = ", "cannot be read"),
    ],
)
def test_a_broken_theme_is_refused_with_its_cause(own, text, cause):
    own.write_text(text)
    with pytest.raises(TalosError, match=cause):
        load_theme("mine")


async def test_the_chosen_theme_lasts_and_is_there_from_the_first_frame(server, tui, home):
    from talos.tui.app import Talos

    async with tui() as user:
        await user.send("/theme light")
        await user.until(lambda: user.chat.settings.theme == "light")
        await user.until(lambda: user.host.styles.background == Color.parse(COLOURS["light"]["background"]))
    assert Talos({}).current_theme.name == "light"


async def test_an_unknown_theme_in_the_settings_is_reported_and_the_default_used(server, tui, home):
    (home / "talos" / "config.toml").write_text('theme = "neon"')
    async with tui() as user:
        await user.see('There is no theme "neon"')
        assert user.app.theme == "dark"


async def test_the_menu_tries_a_theme_on_and_esc_takes_it_off(server, tui):
    async with tui() as user:
        await user.send("/theme")
        await user.see("high-contrast")
        await user.press("down")
        await user.until(lambda: user.app.theme == "high-contrast")
        await user.press("escape")
        await user.until(lambda: user.app.theme == "dark")
