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
