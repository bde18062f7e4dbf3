import threading

from tests.tui.panel.steps import click


async def read_two_files(user, server, project):
    (project / "small.txt").write_text("tiny\n")
    (project / "big.txt").write_text("a heavy line [/bold]\n" * 300)
    server.reply(calls=[("read", {"path": "small.txt"}), ("read", {"path": "big.txt"})])
    await user.ask("read both")


async def test_a_row_of_the_meter_opens_the_text_that_is_sent(server, tui, project):
    (project / "AGENTS.md").write_text("Indent with tabs.\n")
    async with tui() as user:
        await click(user, "AGENTS.md")
        await user.see("What the model reads", "Indent with tabs.", f"{user.chat.measure.tokens:,} tokens")


async def test_the_largest_item_is_dropped_and_put_back(server, tui, project):
    async with tui() as user:
        await read_two_files(user, server, project)
        await click(user, "Tool results")
        await user.see("What the model reads: tool results", "2 items")
        await user.press("s")
        await user.see("▌■ read big.txt", "a heavy line [/bold]")
        await user.press("d")
        await user.see("▌□ read big.txt", "dropped")
        await user.chat.ask("again")
        assert "a heavy line" not in server.requests[-1].text
        await user.press("p")
        await user.see("▌■ read big.txt")
        await user.chat.ask("and again")
        assert "a heavy line" in server.requests[-1].text


async def test_a_message_is_found_and_made_a_fact(server, tui):
    async with tui(size=(80, 24)) as user:
        server.reply("The port is 8731.")
        await user.ask("which one?")
        await user.send("/inspect")
        await user.see("What the model reads")
        await user.type("/8731")
        await user.see("1 item,")
        await user.press("escape", "f")
        await user.see("New fact")
        await user.press("ctrl+s")
        await user.see("Kept as fact 1.")
        assert list(user.chat.facts) == ["The port is 8731."]


async def test_it_follows_a_running_turn_and_keeps_the_cursor_on_its_item(server, tui):
    async with tui() as user:
        hold = threading.Event()
        server.reply("A late answer.", hold=hold)
        await user.send("an early question")
        await server.received()
        await user.send("/inspect")
        await user.see("user: an early question")
        await user.press("end")
        hold.set()
        await user.see("assistant: A late answer.", "▌■ user: an early question")


async def test_a_question_that_arrives_behind_a_screen_is_announced(server, tui):
    async with tui(permission="ask") as user:
        hold = threading.Event()
        server.reply(calls=[("shell", {"command": "touch made"})], hold=hold)
        await user.send("go")
        await user.send("/inspect")
        await user.see("What the model reads")
        hold.set()
        await user.see("The agent has a question for you")
        await user.press("escape")
        await user.see("touch made")


async def test_every_count_stays_in_view_as_the_terminal_is_resized(server, tui):
    async with tui() as user:
        await user.ask("a long question " * 20)
        await user.send("/inspect")
        item = next(item for item in user.chat.items() if item.label.startswith("user"))
        for size in ((80, 24), (200, 50), (60, 30)):
            await user.pilot.resize_terminal(*size)
            await user.press("end", "up")
            await user.see(f"… {item.tokens} ")
