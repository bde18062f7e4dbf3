import json

from talos.tui.screens import picker


async def test_a_folder_is_added_to_the_library_searched_read_and_removed(server, tui, project):
    (project / "docs").mkdir()
    (project / "docs/guide.md").write_text("filler line\n" * 1000 + "The quokka rule.\n")
    (project / "docs/other.txt").write_text("Nothing much.\n")
    async with tui(size=(80, 24)) as user:
        await user.send("/library")
        await user.see("No documents yet")
        await user.type("adocs")
        await user.see("add the whole folder")
        await user.press("ctrl+s")
        await user.see("Where may the model search it?")
        await user.press("enter")
        await user.see("guide.md", "other.txt", "2 pages")
        await user.type("/quokka")
        await user.see("page 2", "quokka rule")
        await user.press("enter")
        await user.see("page 2 of 2")
        await user.press("p")
        await user.see("page 1 of 2")
        await user.press("escape", "tab", "d", "y")
        await user.see("Nothing matches.")
        assert len(await user.chat.library.list()) == 1


async def test_memories_are_added_edited_and_deleted(server, tui):
    async with tui() as user:
        await user.send("/memory")
        await user.see("Nothing is remembered yet")
        await user.type("aDeploys go out on Fridays")
        await user.press("ctrl+s")
        await user.see("just now")
        await user.type("eNo ")
        await user.press("ctrl+s")
        await user.see("just now", "No Deploys go out")
        await user.press("d", "y")
        await user.see("Nothing is remembered yet")


async def test_what_a_folder_leaves_out_is_named_and_the_rest_goes_with_one_key(server, tui, project):
    (project / "docs/deep").mkdir(parents=True)
    for name in ("docs/deep/a.md", "docs/b.md", "docs/id_rsa", "kept.md"):
        (project / name).write_text("Some words.\n")
    (project / "docs/blob.bin").write_bytes(bytes(range(256)))
    async with tui() as user:
        await user.chat.library.add("kept.md")
        await user.send("/library")
        await user.see("1 document")
        await user.type("adocs/")
        await user.see("b.md")
        await user.press("backspace")
        await user.see("▌docs/ ")
        await user.press("ctrl+s", "enter")
        await user.see("blob.bin", "id_rsa looks secret")
        await user.press("escape")
        await user.see("3 documents")
        await user.press("home", "down", "d")
        await user.see("docs/deep/a.md", "delete all from docs/")
        await user.press("f")
        await user.see("2 documents taken out")
        assert [document.name for document in await user.chat.library.list()] == ["kept.md"]


async def test_grooming_shows_its_changes_and_is_undone(server, tui):
    async with tui(size=(80, 24)) as user:
        memory = user.chat.memory
        ids = [(await memory.add(text)).id for text in ("Deploys are on Fridays", "We ship each Friday")]
        server.reply("No idea.", purpose="memory")
        server.reply(json.dumps([{"merge": ids, "name": "deploys", "text": "Friday is the day"}]), purpose="memory")
        await user.send("/memory")
        await user.see("2 entries")
        await user.press("g")
        await user.see("! The model's answer")
        await user.press("g")
        await user.see("+ deploys: Friday is the day", "We ship each Friday")
        await user.press("escape")
        await user.see("1 entry")
        await user.press("l")
        await user.see("u undo")
        await user.press("u")
        await user.see("The grooming is undone", "2 entries")


async def test_a_long_list_goes_on_when_the_cursor_reaches_its_end(server, tui, monkeypatch):
    monkeypatch.setattr(picker, "PAGE", 8)
    async with tui() as user:
        for number in range(12):
            await user.chat.memory.add("Text.", f"entry-{number:02}")
        await user.send("/memory")
        await user.see("over 8 entries")
        await user.press("end")
        await user.see("─ 12 entries", "entry-00")
