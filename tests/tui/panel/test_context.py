import threading

from tests.tui.panel.steps import LONG, click, compact, talk


async def test_the_meter_shows_the_count_its_source_and_rows_that_add_up(server, tui, project):
    (project / "AGENTS.md").write_text("Use tabs.\n")
    async with tui() as user:
        await user.see("an estimate", "AGENTS.md", "Engine and tools")
        assert "Cache hits" not in user.text
        await user.ask("hello")
        measure = user.chat.measure
        await user.see("counted by the provider, just now", f" {measure.tokens:,} of 128,000")
        await user.see(f"{measure.reserved:,} kept for the reply", f"compacts at {measure.threshold:,}")
        for share in measure.blocks:
            assert any(share.name in line and f" {share.tokens:,}" in line for line in user.text.split("\n"))
        await user.send("/fact Prices are in cents")
        await user.see("changed since", f"~{user.chat.measure.tokens:,} of")


async def test_a_costly_preamble_is_pointed_out(server, tui, project):
    (project / "AGENTS.md").write_text("Always run the linter, then the tests.\n" * 600)
    async with tui() as user:
        await user.see("! The preamble costs")


async def test_an_unknown_price_is_not_shown_as_zero_and_a_known_one_adds_up(server, tui):
    async with tui() as user:
        await user.ask("one")
        await user.see("price unknown")
        assert "$0" not in user.text
        server.reply("Yes.", usage={"input": 9_000, "cache_read": 0, "cost": 0.25})
        server.reply("Yes.", usage={"input": 9_100, "cache_read": 0, "cost": 0.5})
        await user.ask("two")
        await user.ask("three")
        await user.see("$0.50", "$0.75", "Cache missed: the provider", "× miss")


async def test_compact_now_takes_a_focus_shows_progress_and_can_be_cancelled(server, tui):
    async with tui() as user:
        await talk(user, server)
        hold = threading.Event()
        server.reply("Never seen.", purpose="summary", hold=hold)
        await user.press("f5")
        await user.type("fthe importer")
        await user.press("enter")
        assert "the importer" in (await server.received(1, "summary")).last
        await user.see("[ Cancel ]")
        await user.press("x")
        await user.see("[ Compact now ]")
        hold.set()
        assert user.chat.versions.count == 0
        await click(user, "[ Compact now ]")
        await user.see("Notes (v1)", "Versions 1")


async def test_the_plot_marks_a_compaction(server, tui):
    async with tui() as user:
        await talk(user, server)
        await compact(user, server, "Notes.")
        server.reply(LONG[:40])
        await user.ask("more")
        await user.see("Size per request", "▼ compacted")


async def test_threshold_strategy_and_summary_model_change_from_the_panel(server, tui):
    async with tui() as user:
        await click(user, "compacts at")
        await user.see("Compact automatically at")
        await user.send("lots")
        await user.see("Give a threshold of 100 tokens or more")
        await user.press("ctrl+u")
        await user.send("50k")
        await user.see("compacts at 50,000")
        await click(user, "Strategy")
        await user.see("dated log")
        await user.press("down", "enter")
        await user.see("observe ›")
        await click(user, "Summary model")
        await user.see("shares its cache")
        await user.send("compat/small")
        await user.see("compat/small ›")
        await user.press("escape")
        await user.send("/threshold off")
        await user.see("automatic compaction is off")
        await talk(user, server)
        await user.press("f2")
        assert (await server.received(1, "summary")).body["model"] == "small"


async def test_a_hidden_panel_is_up_to_date_when_it_opens(server, tui):
    async with tui(size=(80, 24)) as user:
        await user.ask("hello")
        assert "Engine and tools" not in user.text
        await user.press("f5")
        await user.see("counted by the provider", f"{user.chat.measure.tokens:,} of 128,000")
        await user.press("end")
        await user.see("Summary model")
        await user.press("escape")
        await user.gone("Summary model")


async def test_a_setting_becomes_the_default_only_on_request(server, tui, open_chat):
    async with tui() as user:
        await user.send("/threshold 50k")
        await user.send("/strategy truncate")
        await user.see("compacts at 50,000", "truncate ›")
        await user.press("f5", "up", "s")
        await user.see("Saved in your config.toml")
    chat = await open_chat()
    assert (chat.measure.threshold, chat.settings.context.strategy) == (50_000, "summary")


async def test_a_click_on_a_row_does_not_submit_a_half_typed_focus(server, tui):
    async with tui() as user:
        await talk(user, server)
        await click(user, "focus:")
        await user.type("the imp")
        await click(user, "Working card")
        await user.see("What the model reads")
        assert not user.chat.compacting and not server.of("summary")


async def test_the_overlay_says_why_a_compaction_did_nothing(server, tui):
    async with tui(size=(80, 24)) as user:
        await user.press("f5", "enter")
        await user.see("│ There is nothing to gain")
