from textual.screen import Screen

from talos.tui.transcript.document import Document


async def test_a_document_is_as_tall_as_its_text_up_to_a_limit_and_scrolls_by_key(server, tui):
    async with tui((80, 24)) as user:
        document = Document("echo \x1b[8mhidden", "bash")
        document.styles.height, document.styles.max_height = "auto", 6
        await user.app.push_screen(Screen())
        await user.app.screen.mount(document)
        await user.see("echo ␛[8mhidden")
        assert document.size.height == 1
        document.show("@@ -0,0 +1,20000 @@\n" + "".join(f"+line {n}.\n" for n in range(20_000)), "diff")
        await user.see("line 0.", "line 5.")
        assert document.size.height == 6
        document.focus()
        await user.press("end")
        await user.see("19995 + line 19994.", "line 19999.")
        await user.press("up")
        await user.see("line 19993.")
