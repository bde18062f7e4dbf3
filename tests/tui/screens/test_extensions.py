import json

from tests.tools.mcp.servers import stand_in


async def test_mcp_shows_each_server_with_its_state_and_each_skill(server, tui, home, project):
    working = "".join(f"{key} = {json.dumps(value)}\n" for key, value in stand_in(project).items())
    (home / "talos/config.toml").write_text(f'[mcp.crm]\n{working}[mcp.gone]\ncommand = "no-such-program"\n')
    (skill := project / ".agents/skills/release").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: release\ndescription: Ship [/bold] it\n---\nSteps.\n")
    async with tui() as user:
        await user.send("/mcp")
        await user.see("crm: ", " tools", "no-such-program", "release: Ship [/bold] it", "tokens to each request")
        await user.press("escape")
        await user.gone("tokens to each request")
        assert not server.requests
