from tests.tui.panel.steps import click


async def test_facts_are_added_edited_and_deleted_and_the_model_gets_what_is_left(server, tui):
    async with tui(size=(80, 24)) as user:
        await user.press("f3")
        await user.see("No facts yet")
        await user.send("aPrices are in cents")
        await user.send("aNever push")
        await user.see("1 Prices are in cents", "2 Never push", "Facts 2")
        await user.send("e to main")
        await user.see("2 Never push to main")
        await user.press("up", "d")
        await user.gone("Prices")
        await user.press("escape")
        await user.ask("hello")
        assert "Never push to main" in server.requests[-1].text
        assert "Prices" not in server.requests[-1].text


async def test_a_deleted_fact_can_be_brought_back_with_the_mouse(server, tui):
    async with tui() as user:
        await user.send("/fact one")
        await user.send("/fact two")
        await click(user, "Facts 2")
        await click(user, "2 two")
        await click(user, "d delete")
        await user.until(lambda: list(user.chat.facts) == ["one"])
        await click(user, "u undo")
        await user.until(lambda: list(user.chat.facts) == ["one", "two"])


async def test_a_refused_fact_keeps_the_field_open_and_escape_drops_it(server, tui):
    async with tui() as user:
        await user.press("f3", "a", "enter")
        await user.see("New fact", "! ")
        await user.type("half")
        await user.press("escape")
        await user.gone("New fact")
        assert list(user.chat.facts) == []


async def test_markup_and_escape_codes_in_a_fact_stay_text(server, tui):
    async with tui() as user:
        await user.chat.facts.add("[/bold] [x \x1b]0;title\x07\x1b[2J日本語\x00")
        await user.press("f3")
        await user.see("[/bold] [x 日本語␀")
        await user.press("e")
        await user.paste("\x1b[31mred")
        await user.see("Fact 1", "␀red")
        assert "\x1b" not in user.text


async def test_the_cursor_stays_in_view_in_a_long_list(server, tui):
    async with tui(size=(80, 24)) as user:
        for number in range(1, 31):
            await user.chat.facts.add(f"rule number {number}")
        await user.press("f3", "end")
        await user.see("▌30 rule number 30")
        await user.press("home")
        await user.see("▌ 1 rule number 1", "Sent word for word")
