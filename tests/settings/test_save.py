import pytest

from talos.core.errors import TalosError
from talos.settings.save import save_setting


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_saving_changes_only_that_value(user_config, encoding, end):
    text = '# Mine\ntheme = "dark"  # at night\n\n[context]\nrecent_messages = 4\n'.replace("\n", end)
    user_config.write_bytes(text.encode(encoding))
    save_setting("theme", "light")
    assert user_config.read_bytes() == text.replace("dark", "light").encode(encoding)


def test_new_keys_land_in_their_own_tables(load, user_config):
    user_config.write_text("[context]\nrecent_messages = 4")
    save_setting("model", "my.box/a")
    save_setting(("providers", "my.box", "window"), 8000)
    settings = load()
    assert (settings.model, settings.providers["my.box"].window, settings.warnings) == ("my.box/a", 8000, ())


def test_none_removes_a_setting(load):
    save_setting("context.strategy", "observe")
    save_setting("context.strategy", None)
    save_setting("providers.absent.window", None)
    assert load().context.strategy == "summary" and not load().providers


@pytest.mark.parametrize(
    ("text", "key", "value", "cause"),
    [
        ("", "context.stratgy", "observe", "Did you mean strategy"),
        ("", "context.recent_messages", "many", "should be an integer"),
        ("theme = ", "theme", "light", "cannot be changed"),
        ("context = 3", "context.enabled", True, "cannot be changed"),
    ],
)
def test_what_cannot_be_saved_leaves_the_file_alone(user_config, text, key, value, cause):
    user_config.write_text(text)
    with pytest.raises(TalosError, match=cause):
        save_setting(key, value)
    assert user_config.read_text() == text
