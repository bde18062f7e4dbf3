async def write(user, server, path, content):
    server.reply(calls=[("write", {"path": path, "content": content})])
    await user.ask(f"write {path}")
    await user.chat.wait()


async def test_diff_shows_each_file_and_undo_and_redo_move_it(server, tui, project, git):
    async with tui(size=(80, 24)) as user:
        await user.send("/diff")
        await user.see("has changed no file")
        await write(user, server, "a.py", "first = 1\n")
        await user.send("/diff")
        await user.see("A a.py", "+ first = 1", "1 file, +1 -0")
        await user.press("escape")
        await user.send("/undo")
        await user.until(lambda: not (project / "a.py").exists())
        await user.see("Restored a.py", "+ write a.py")
        user.host.perform("redo")
        await user.until((project / "a.py").exists)


async def test_rewind_asks_before_it_touches_the_users_own_changes(server, tui, project, git):
    async with tui() as user:
        await write(user, server, "a.py", "first = 1\n")
        await write(user, server, "b.py", "second = 2\n")
        (project / "b.py").write_text("mine\n")
        await user.send("/rewind")
        await user.see("Rewind")
        await user.press("down")
        await user.see("2 files would go back", "b.py (you changed it too)")
        await user.press("f")
        await user.see("You changed these files too")
        assert (project / "a.py").exists()
        await user.press("k")
        await user.see("Restored a.py")
        assert not (project / "a.py").exists()
        assert (project / "b.py").read_text() == "mine\n"
        await user.chat.ask("next")
        assert "write b.py" in server.requests[-1].text
