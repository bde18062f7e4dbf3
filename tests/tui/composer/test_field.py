from textual.events import Key

LOG = "".join(f"line {number}\n" for number in range(500))


async def test_the_editing_keys_edit(server, tui):
    async with tui() as user:
        field = user.host.composer.field
        await user.type("one two three")
        for keys, text in [
            (["ctrl+w"], "one two "),
            (["ctrl+a", "ctrl+y"], "threeone two "),
            (["ctrl+k"], "three"),
            (["ctrl+j", "語", "shift+enter", "x"], "three\n語\nx"),
            (["ctrl+u", "backspace", "ctrl+a", "ctrl+d"], "three\n"),
            (["ctrl+underscore", "ctrl+e"], "three\n語"),
            (["\\", "enter", "y"], "three\n語\ny"),
        ]:
            await user.press(*keys)
            assert field.text == text, keys
        assert server.requests == []


async def test_a_burst_of_keys_takes_effect_in_order(server, tui):
    async with tui() as user:
        for key in ["a", "b", "backspace", "backspace", "c", "enter", "d"]:
            user.app.post_message(Key(key, key if len(key) == 1 else None))
        assert (await server.received(1)).last.endswith("c")
        await user.until(lambda: user.host.composer.field.text == "d")


async def test_a_long_paste_is_one_folded_draft_that_is_sent_whole(server, tui):
    async with tui() as user:
        await user.type("see ")
        await user.paste(LOG.replace("\n", "\r"))
        await user.see("see [Pasted #1: 500 lines]", "Tab unfold")
        assert server.requests == []
        await user.ask("ok")
        assert f"see {LOG}ok" in server.requests[0].last


async def test_a_folded_paste_is_deleted_whole_and_unfolds_for_editing(server, tui):
    async with tui() as user:
        field = user.host.composer.field
        await user.paste(LOG)
        await user.press("left", "left", "x")
        assert field.whole == LOG + "x"
        await user.press("backspace", "backspace")
        assert field.text == ""
        await user.paste(LOG)
        await user.press("tab")
        assert field.text == LOG


async def test_a_paste_cannot_bring_control_codes_or_run_as_a_command(server, tui, project):
    async with tui() as user:
        await user.paste("!touch ran\x1b]52;c;eA==\x07\n" + LOG)
        await user.press("enter")
        assert "!touch ran\nline 0" in (await server.received(1)).last
        assert not (project / "ran").exists()
