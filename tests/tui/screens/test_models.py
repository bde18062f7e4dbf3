import threading

from tests.fake import Scripted


async def test_a_model_is_searched_for_used_and_remembered(server, tui, home):
    server.pages["/v1/models"] = {"data": [{"id": name} for name in ("fake", "small-2", "small")]}
    async with tui(size=(80, 24)) as user:
        await user.send("/model")
        await user.see("▌● compat/fake", "compat/small-2", "128k", "price unknown")
        await user.send("compat/small")
        await user.see("The model is now compat/small,")
        await user.ask("hello")
        assert server.requests[-1].body["model"] == "small"
        assert 'model = "compat/small"' in (home / "talos/config.toml").read_text()


async def test_a_slow_provider_does_not_hold_up_the_picker(server, tui):
    async with tui() as user:
        await user.ask("hello")
        hold = threading.Event()
        server.pages["/v1/models"] = Scripted("Busy.", status=404, hold=hold)
        await user.send("/model")
        await user.see("asking the providers…", "● compat/fake")
        await user.type("compat/other")
        await user.see("as typed")
        hold.set()
        await user.press("enter")
        await user.see("The model is now compat/other")


async def test_a_name_that_is_no_model_changes_nothing(server, tui, home):
    async with tui() as user:
        await user.send("/model nobody/[/bold]")
        await user.see("✗ ")
        assert user.chat.model == "compat/fake"
        assert not (home / "talos/config.toml").exists()


async def test_a_persona_is_chosen_and_left(server, tui, home):
    (home / "talos/config.toml").write_text('[personas.pirate]\nfragments = ["Talk like a pirate."]\n')
    async with tui() as user:
        await user.send("/persona")
        await user.see("Talk like a pirate.")
        await user.press("down", "enter")
        await user.see("Persona: pirate")
        await user.ask("hello")
        assert "like a pirate" in server.requests[-1].system
        await user.send("/persona none")
        await user.see("Persona: none")
        await user.ask("again")
        assert "like a pirate" not in server.requests[-1].system


async def test_an_effort_is_chosen_sent_and_left(server, tui):
    async with tui() as user:
        await user.send("/effort high")
        await user.see("Effort: high")
        await user.ask("hello")
        assert server.requests[-1].body["reasoning_effort"] == "high"
        await user.send("/effort")
        await user.see("● high")
        await user.press("home", "enter")
        await user.see("Effort: default")
        await user.ask("again")
        assert "reasoning_effort" not in server.requests[-1].body
