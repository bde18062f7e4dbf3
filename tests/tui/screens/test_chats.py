import threading


async def earlier_chats(open_chat, server):
    for question, answer in (("fix the importer", "It dropped the zebra row."), ("write [/bold] docs", "Written.")):
        chat = await open_chat()
        server.reply(answer)
        await chat.ask(question)
        await chat.close()


async def test_a_chat_is_found_by_what_was_said_in_it_and_goes_on(server, tui, open_chat):
    await earlier_chats(open_chat, server)
    async with tui(size=(80, 24)) as user:
        await user.send("/chats")
        await user.see("write [/bold] docs", "2 chats in this project")
        await user.type("zebra")
        await user.see("1 chat in", "❯ fix the importer")
        await user.press("enter")
        await user.until(lambda: user.chat.id == 1)
        await user.ask("and now?")
        assert "zebra" in server.requests[-1].text


async def test_chats_are_renamed_exported_forked_and_deleted(server, tui, open_chat, project):
    await earlier_chats(open_chat, server)
    async with tui(resume="latest") as user:
        await user.send("/chats")
        await user.see("2 chats")
        await user.press("down", "tab")
        await user.send("e now")
        await user.see("fix the importer now")
        await user.press("x", "enter")
        await user.see("Saved as")
        assert "zebra" in (project / "talos-chat-1.md").read_text()
        await user.press("x", "enter")
        await user.see("Export to", "! ")
        await user.press("escape", "f")
        await user.until(lambda: user.chat.id == 3)
        await user.send("/chats")
        await user.see("3 chats", "▌● ")
        await user.press("tab", "d", "enter")
        await user.see("Delete this chat?")
        await user.press("y")
        await user.see("Deleted.", "2 chats")
        assert user.chat.id is None


async def test_a_running_turn_is_not_left_without_asking(server, tui, open_chat):
    await earlier_chats(open_chat, server)
    async with tui() as user:
        server.reply("Never sent.", hold=threading.Event())
        await user.send("a long job")
        await server.received(3)
        await user.send("/chats")
        await user.see("3 chats")
        await user.press("down", "enter")
        await user.see("Stop the agent?")
        await user.press("escape")
        await user.see("3 chats")
        assert user.chat.busy
        await user.press("enter")
        await user.see("Stop the agent?")
        await user.press("y")
        await user.until(lambda: user.chat.id == 2)


async def test_the_open_chat_is_renamed_exported_and_forked_by_command(server, tui, project):
    async with tui() as user:
        await user.send("/fork")
        await user.see("This chat is still empty")
        await user.ask("hello")
        await user.send("/rename Greetings")
        await user.see("Renamed")
        await user.send("/export out.md")
        await user.see("Saved as")
        assert "Greetings" in (project / "out.md").read_text()
        await user.send("/fork")
        await user.see("This is a copy")
        assert user.chat.id == 2
