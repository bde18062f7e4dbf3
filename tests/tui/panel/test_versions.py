from tests.tui.panel.steps import click, compact, talk


async def two_versions(user, server):
    await talk(user, server)
    await compact(user, server, "The first notes.")
    await talk(user, server)
    await compact(user, server, "The second notes.")
    await user.press("f4")
    await user.see("● v2", "○ v1")


async def sent_next(user, server):
    await user.press("escape")
    await user.ask("go on")
    return server.requests[-1].text


async def test_versions_are_listed_read_and_compared(server, tui):
    async with tui() as user:
        await two_versions(user, server)
        version = (await user.chat.versions.list())[0].payload
        await user.see(f"{version.tokens_before:,} → {version.tokens_after:,} tokens", "compat/fake", "just now")
        await user.press("enter")
        await user.see("Version 2, as the model reads it", "The second notes.")
        await user.press("escape", "c", "c")
        await user.see("From version 1 to version 2", "- The first notes.", "+ The second notes.")


async def test_any_version_or_none_is_restored(server, tui):
    async with tui(size=(80, 24)) as user:
        await two_versions(user, server)
        await user.press("down", "r")
        await user.see("● v1")
        sent = await sent_next(user, server)
        assert "The first notes." in sent and "The second notes." not in sent
        await user.press("f4", "end", "r")
        await user.see("● No summary")
        assert "The first notes." not in await sent_next(user, server)
        await user.send("/restore two")
        await user.see("is not a version")
        await user.send("/restore 2")
        await user.until(lambda: user.chat.versions.active == 2)


async def test_an_edit_makes_a_new_version_and_is_not_lost_to_escape(server, tui):
    async with tui() as user:
        await two_versions(user, server)
        await user.press("e")
        await user.type("Corrected. ")
        await user.press("escape")
        await user.see("Discard your changes?")
        await user.press("n")
        await user.gone("Discard your changes?")
        await user.press("ctrl+s")
        await user.see("● v3  from v2")
        assert "Corrected. The second notes." in await sent_next(user, server)


async def test_the_panel_shows_the_end_of_the_observation_log_and_it_can_be_corrected(server, tui):
    async with tui() as user:
        await user.send("/strategy observe")
        await talk(user, server)
        await compact(user, server, "\n".join(f"🔴 (09:{minute:02}) step {minute}" for minute in range(35)))
        await click(user, "Observation log")
        await user.see("Observation log, v1", "(09:34) step 34")
        await user.press("e")
        await user.type("The port is 80. ")
        await user.press("ctrl+s")
        await user.see("Observation log, v2")
        assert "The port is 80." in await sent_next(user, server)


async def test_a_restored_version_that_does_not_fit_says_so_and_stays(server, tui):
    async with tui(size=(80, 24), window=6_000) as user:
        await user.send("/threshold off")
        for _ in range(3):
            await talk(user, server, 3)
            await compact(user, server, "Notes.")
        await user.press("f4")
        await user.see("● v3")
        await user.press("end", "r")
        await user.see("● No summary", "more than a request")


async def test_a_version_that_arrives_does_not_take_the_cursor(server, tui):
    async with tui() as user:
        await two_versions(user, server)
        await user.press("down")
        await talk(user, server)
        await compact(user, server, "The third notes.")
        await user.see("● v3", "▌○ v1", "The first notes.")
        await user.press("escape")
        await user.see("Summary, v3", "The third notes.")
