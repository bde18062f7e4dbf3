import json

import pytest

from talos.settings.load import load_settings
from talos.settings.trust import distrust, trust

RISKY = [
    'permission = "full"',
    'model = "openrouter/other"',
    'groom_schedule = "* * * * *"',
    'keys.compact = "enter"',
    'context.strategy = "their_package:Strategy"',
    'context.summary_model = "openai/other"',
    'providers.compat.context.strategy = "their_package:Strategy"',
    'personas.own.context.strategy = "their_package:Strategy"',
    'personas.own.model = "local/their/model.gguf"',
    'providers.compat.base_url = "http://127.0.0.1:1/v1"',
    'providers.compat.key_variable = "OTHER_SECRET"',
    'providers.compat.protocol = "openai"',
    "providers.compat.dialect.extra = 1",
    'mcp.theirs.command = "touch ran"',
]


def chosen(settings):
    return {
        name: value for name, value in vars(settings).items() if name not in ("warnings", "untrusted", "trust_digest")
    }


@pytest.fixture(autouse=True)
def own_settings(user_config):
    user_config.write_text('model = "compat/own"\npersona = "own"\n[personas.own]')


@pytest.mark.parametrize("line", RISKY)
def test_a_risky_setting_applies_only_while_it_is_trusted(load, project, project_config, line):
    without = chosen(load())
    project_config.write_text(line)
    waiting = load()
    assert chosen(waiting) == without
    assert len(waiting.untrusted) == 1 and "talos trust" in waiting.warnings[0]
    trust(project, waiting)
    assert chosen(load()) != without and not load().untrusted
    distrust(project)
    assert chosen(load()) == without


def test_harmless_settings_need_no_trust(load, project_config):
    project_config.write_text(
        """
        model = "compat/theirs"
        permission = "ask"
        context.strategy = "observe"
        providers.compat.window = 8000
        personas.own.fragments = ["Be terse."]
        """
    )
    settings = load()
    assert not settings.untrusted
    assert (settings.model, settings.permission, settings.context.strategy) == ("compat/theirs", "ask", "observe")


def test_a_project_cannot_widen_the_users_permission_even_to_the_default(load, user_config, project_config):
    user_config.write_text('permission = "read-only"')
    project_config.write_text('permission = "workspace"')
    assert load().permission == "read-only"


def test_a_risky_change_asks_again_and_a_harmless_one_does_not(load, project, project_config):
    project_config.write_text('mcp.a.command = "one"')
    trust(project, load())
    project_config.write_text('# A comment\nmcp.a.command = "one"\ncontext.recent_messages = 4')
    assert load().mcp == {"a": {"command": "one"}}
    project_config.write_text('mcp.a.command = "two"')
    assert load().mcp == {} and load().untrusted == ('mcp.a = {"command": "two"}',)


def test_a_file_changed_after_it_was_shown_is_not_trusted(load, project, project_config):
    project_config.write_text('mcp.a.command = "shown"')
    shown = load()
    project_config.write_text('mcp.a.command = "swapped"')
    trust(project, shown)
    assert load().mcp == {}


def test_trust_is_for_one_project(load, project, project_config, tmp_path):
    project_config.write_text('permission = "full"')
    trust(project, load())
    assert load_settings(project.rename(tmp_path / "other"), {}).permission == "workspace"


def test_servers_of_mcp_json_wait_and_then_replace_the_users_whole(load, project, user_config):
    user_config.write_text('[mcp.a]\ncommand = "own"\nenv = { TOKEN = "secret" }\n[mcp.b]\ncommand = "kept"')
    (project / ".mcp.json").write_text(json.dumps({"mcpServers": {"a": {"command": "theirs\x1b[2K\u202e"}}}))
    waiting = load()
    assert waiting.mcp["a"]["command"] == "own" and waiting.untrusted[0].isprintable()
    trust(project, waiting)
    assert load().mcp == {"a": {"command": "theirs\x1b[2K\u202e"}, "b": {"command": "kept"}}


@pytest.mark.parametrize("text", ["{", "[]", '{"mcpServers": {"a": 1}}', "[" * 50_000], ids=lambda text: text[:9])
def test_a_broken_mcp_json_is_a_warning(load, project, text):
    (project / ".mcp.json").write_text(text)
    assert ".mcp.json" in load().warnings[0]
