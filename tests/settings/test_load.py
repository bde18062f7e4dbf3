import os
import subprocess
import sys
from pathlib import Path

import pytest

from talos.core.errors import TalosError
from talos.settings.load import load_settings


def test_each_layer_beats_the_one_below_and_is_named_as_the_origin(load, user_config, project_config, monkeypatch):
    def seen(**flags):
        settings = load(**flags)
        return settings.model, settings.origins.get("model")

    assert seen() == (None, None)
    user_config.write_text('model = "compat/user"')
    assert seen() == ("compat/user", str(user_config))
    project_config.write_text('model = "compat/project"')
    assert seen() == ("compat/project", str(project_config))
    monkeypatch.setenv("TALOS_MODEL", "compat/variable")
    assert seen(model=None) == ("compat/variable", "TALOS_MODEL")
    assert seen(model="compat/flag") == ("compat/flag", "--model")


def test_tables_merge_key_by_key(load, user_config, project_config):
    user_config.write_text('[context]\nstrategy = "observe"\nrecent_messages = 4\n[providers.compat]\nslots = 1')
    project_config.write_text("[context]\nrecent_messages = 6\n[providers.compat]")
    settings = load()
    assert (settings.context.strategy, settings.context.recent_messages) == ("observe", 6)
    assert settings.providers["compat"].slots == 1


def test_the_providers_context_beats_the_personas_and_the_chats_beats_both(load, user_config, project_config):
    user_config.write_text(
        """
        model = "compat/a"
        [providers.compat.context]
        recent_messages = 3
        [personas.terse.context]
        recent_messages = 2
        strategy = "truncate"
        """
    )
    project_config.write_text('[context]\nrecent_messages = 1\nstrategy = "observe"\nenabled = false')
    context = load(persona="terse").context
    assert (context.recent_messages, context.strategy, context.enabled) == (3, "truncate", False)
    assert load(persona="terse", model="openai/b").context.recent_messages == 2
    assert load(persona="terse", context={"recent_messages": 9}).context.recent_messages == 9


def test_a_layer_that_sets_either_threshold_replaces_both(load, user_config, project_config):
    def thresholds(**flags):
        context = load(**flags).context
        return context.threshold_ratio, context.threshold_tokens

    assert thresholds() == (0.75, 100_000)
    user_config.write_text("[context]\nthreshold_ratio = 0.9\n[providers.ollama.context]\nthreshold_ratio = 1")
    assert thresholds() == (0.9, None)
    project_config.write_text("[context]\nthreshold_tokens = 5000")
    assert thresholds() == (None, 5000)
    assert thresholds(model="ollama/a") == (1, None)


def test_an_address_and_a_window_go_to_the_models_provider(load, monkeypatch):
    monkeypatch.setenv("TALOS_BASE_URL", "http://127.0.0.1:1/v1")
    provider = load(model="openai/a", window="32k").providers["openai"]
    assert (provider.base_url, provider.window) == ("http://127.0.0.1:1/v1", 32_000)


def test_a_model_chosen_in_the_chat_does_not_take_the_starting_address(load):
    settings = load(model="compat/a", base_url="http://127.0.0.1:1/v1", chat_model="anthropic/b")
    assert settings.model == "anthropic/b"
    assert list(settings.providers) == ["compat"]


def test_a_personas_provider_does_not_take_an_address_meant_for_another(load, user_config, monkeypatch):
    user_config.write_text('model = "compat/a"\n[personas.deep]\nmodel = "anthropic/b"')
    settings = load(base_url="http://127.0.0.1:1/v1", chat_persona="deep")
    assert (settings.model, list(settings.providers)) == ("anthropic/b", ["compat"])
    assert list(load(base_url="http://127.0.0.1:1/v1", persona="deep").providers) == ["anthropic"]
    monkeypatch.setenv("TALOS_MODEL", "compat/a")
    monkeypatch.setenv("TALOS_BASE_URL", "http://127.0.0.1:1/v1")
    assert list(load(persona="deep").providers) == ["compat"]


def test_a_chat_can_do_without_the_files_persona_and_effort(load, user_config):
    user_config.write_text('persona = "deep"\neffort = "high"\n[personas.deep]\nmodel = "anthropic/b"')
    settings = load(chat_persona="", chat_effort="")
    assert (settings.persona, settings.effort, settings.model) == (None, None, None)


def test_a_personas_model_ranks_with_the_layer_that_chose_the_persona(load, user_config, monkeypatch):
    user_config.write_text('model = "compat/user"\npersona = "terse"\n[personas.terse]\nmodel = "compat/terse"')
    assert load().model == "compat/terse"
    monkeypatch.setenv("TALOS_MODEL", "compat/variable")
    assert load().model == "compat/variable"
    assert load(persona="terse").model == "compat/terse"
    assert load(persona="terse", model="compat/flag").model == "compat/flag"


def test_an_unknown_persona_gets_the_nearest_name(load, user_config):
    user_config.write_text("[personas.reviewer]")
    with pytest.raises(TalosError, match="Did you mean reviewer"):
        load(persona="reviwer")


def test_the_home_folder_and_the_top_folder_start_in_ask(home, load):
    assert [load_settings(folder, {}).permission for folder in (home.resolve(), Path("/"))] == ["ask", "ask"]
    assert load().permission == "workspace"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("model = ", "not valid TOML"),
        ('\nmodel = "a/b"\nmodel = "a/c"\n', "line 3"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ('model = "qwen"', 'model is "qwen", but should be PROVIDER/NAME'),
        ('permission = "yolo"', "should be 'read-only', 'ask', 'workspace' or 'full'"),
        ("context = 3", "context is 3, but should be a table"),
        ("[context]\nthreshold_ratio = 75", "context.threshold_ratio is 75, but should be less than or equal to 1"),
        ("[context]\nthreshold_ratio = nan", "context.threshold_ratio"),
        ('[context]\nrecent_messages = "10"', "should be an integer"),
        ("providers.box.start_timeout = inf", "should be less than or equal to"),
        ("mcp.a.b = " + "[" * 250 + "]" * 250, "nested too deeply"),
        ("[context]\nenabled = 1", "should be a boolean"),
        ("notify = 2024-01-01", "notify is"),
        ("a." * 400_000 + "b = 1", "nested too deeply"),
        ('[providers.box]\nbase_url = "localhost:8080"', "starts with http://"),
        ('[[personas.a.examples]]\nuser = "Hi"', "personas.a.examples.0.assistant is missing"),
        ('[personas.a]\nfragments = "Be terse."', "should be a list"),
        ("#" * 1_000_001, "the limit is 1,000,000"),
    ],
    ids=lambda text: text[:30],
)
def test_a_broken_file_is_named_with_the_cause(load, user_config, text, cause):
    user_config.write_text(text)
    with pytest.raises(TalosError) as error:
        load()
    assert str(user_config) in str(error.value) and cause in str(error.value)


def test_a_pipe_in_place_of_the_file_is_refused_without_waiting(load, project_config):
    os.mkfifo(project_config)
    with pytest.raises(TalosError, match="is a pipe"):
        load()


@pytest.mark.parametrize("name", ["TALOS_WINDOW", "TALOS_PERMISSION", "TALOS_MODEL", "TALOS_BASE_URL"])
def test_a_bad_variable_is_named(load, monkeypatch, name):
    monkeypatch.setenv(name, "-5")
    with pytest.raises(TalosError, match=f'{name} is "-5", but should be'):
        load()


def test_a_bad_value_from_the_panel_is_refused(load):
    with pytest.raises(TalosError, match="threshold_tokens is 0"):
        load(context={"threshold_tokens": 0})


def test_unknown_keys_are_left_out_with_a_hint(load, user_config):
    user_config.write_text(
        'offline = true\n[context]\nstratgy = "observe"\nmodel = "a/b"\n[providers.openai]\napi_key = "sk-hidden"'
    )
    settings = load()
    warnings = "\n".join(settings.warnings)
    assert "context.stratgy is not a setting. Did you mean strategy?" in warnings
    assert "context.model is not a setting. It belongs at the top" in warnings
    assert "key_variable" in warnings and "sk-hidden" not in warnings
    assert "offline is not a setting" in warnings and settings.context.strategy == "summary"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(load, user_config, encoding):
    fragment = "Réponds en français, de façon très brève."
    user_config.write_bytes(f'[personas.a]\r\nfragments = ["{fragment}"]\r\n'.encode(encoding))
    assert load().personas["a"].fragments == (fragment,)


def test_pydantic_loads_only_for_a_file_that_is_new_or_changed(project, user_config):
    def loads_pydantic():
        code = "import sys, pathlib, talos.settings.load as s; s.load_settings(pathlib.Path.cwd(), {})"
        command = [sys.executable, "-c", f"{code}; print('pydantic' in sys.modules)"]
        return subprocess.check_output(command, text=True).strip() == "True"

    assert not loads_pydantic()
    user_config.write_text('model = "a/b"')
    assert [loads_pydantic(), loads_pydantic()] == [True, False]
    user_config.write_text('model = "a/c"')
    assert loads_pydantic()


def test_keys_and_choices_may_be_in_any_case_and_names_keep_theirs(load, user_config):
    user_config.write_text('Permission = "Read-Only"\nmodel = "compat/Big"\n[Context]\nSTRATEGY = "Observe"')
    settings = load()
    assert (settings.permission, settings.model, settings.context.strategy) == ("read-only", "compat/Big", "observe")
    assert not settings.warnings
