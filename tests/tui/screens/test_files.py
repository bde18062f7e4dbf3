from tests.tui.panel.steps import click


async def test_a_file_is_found_by_part_of_its_name_priced_and_attached(server, tui, project):
    (project / "src").mkdir()
    (project / "src/importer.py").write_text("rows = '[/bold]'\n")
    (project / "logo.bin").write_bytes(bytes(range(256)))
    async with tui(size=(80, 24)) as user:
        await user.type("+")
        await user.see("Attach a file")
        await user.type("logo")
        await user.see("binary")
        await user.press("ctrl+u")
        await user.type("imprt")
        await user.see("rows = '[/bold]'", "─ about ")
        await user.press("enter")
        await user.gone("Attach a file")
        await user.see("importer.py")
        await user.ask("look")
        assert "rows = '[/bold]'" in server.requests[-1].text


async def test_the_mouse_alone_reaches_a_file_in_a_folder(server, tui, project):
    (project / "notes").mkdir()
    (project / "notes/plan.txt").write_text("Step one.\n")
    async with tui() as user:
        await click(user, " + ")
        await click(user, "Enter look inside")
        await click(user, "notes/plan.txt")
        await click(user, "Enter attach")
        await user.gone("Attach a file")
        await user.see("plan.txt")
        await user.ask("look")
        assert "Step one." in server.requests[-1].text


async def test_escape_codes_in_a_name_do_not_reach_the_terminal(server, tui, project):
    (project / "\x1b[2Jodd").mkdir()
    (project / "\x1b[2Jodd/[b]inside.txt").write_text("\x1b]0;title\x07text\n")
    async with tui() as user:
        await user.type("+")
        await user.see("Enter look inside")
        await user.press("enter", "down")
        await user.see("[b]inside.txt", "title")
        assert "\x1b" not in user.text
