import threading


async def test_a_handoff_starts_a_chat_from_the_edited_notes_and_the_facts(server, tui):
    async with tui(size=(80, 24)) as user:
        await user.send("/fact Prices are in cents")
        server.reply("An old answer. " * 200)
        await user.ask("an old question")
        old = user.chat.id
        server.reply("The importer is fixed.", purpose="summary")
        await user.send("/handoff write the docs")
        await user.see("The importer is fixed.")
        await user.type("Checked: ")
        await user.press("ctrl+s")
        await user.until(lambda: user.chat.id != old)
        await user.see("write the docs")
        await user.ask("")
        sent = server.requests[-1]
        assert "Checked: The importer is fixed." in sent.text and "Prices are in cents" in sent.text
        assert "An old answer" not in sent.text and "write the docs" in sent.last


async def test_escape_stops_the_draft_and_the_chat_goes_on(server, tui):
    async with tui() as user:
        await user.ask("hello")
        old, hold = user.chat.id, threading.Event()
        server.reply("Late.", purpose="summary", hold=hold)
        await user.send("/handoff")
        await user.see("writing notes")
        await user.press("escape")
        await user.gone("writing notes")
        hold.set()
        await user.ask("still here")
        assert user.chat.id == old
