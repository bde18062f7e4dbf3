"""Ways to get a chat into the states that the panel and the screens show."""

LONG = "The importer reads each row, checks its price and stores it. " * 40


async def talk(user, server, turns=2):
    for turn in range(turns):
        server.reply(LONG)
        await user.chat.ask(f"question {turn + 1}")


async def compact(user, server, summary):
    before = user.chat.versions.count
    server.reply(summary, purpose="summary")
    await user.press("f2")
    await user.until(lambda: user.chat.versions.count > before and not user.chat.compacting)


async def click(user, text):
    """On the last place where the screen shows that text."""
    await user.see(text)
    y, line = [(y, line) for y, line in enumerate(user.text.split("\n")) if text in line][-1]
    await user.pilot.click(offset=(line.rindex(text) + 1, y))
    await user.settle()
