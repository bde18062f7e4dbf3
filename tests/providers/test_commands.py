"""`talos doctor`, `usage`, `models` and `key`, run as a shell runs them."""

import json
import re

import pytest

from tests.cli.running import talos
from tests.providers.talk import files_holding, guarded

KEY = "the-secret-key"

pytestmark = pytest.mark.usefixtures("project")


def test_doctor_passes_a_sound_set_up_without_sending_a_prompt(server):
    said = talos("doctor").stdout
    assert re.search(rf"ok +server +{server.url} answers\nok +window +128,000 tokens, from the settings", said)
    assert server.requests == []


def test_doctor_fails_with_the_way_out(server, project, monkeypatch):
    server.pages["/v1/models"] = guarded(KEY, {})
    assert re.search(r"FAIL +server .*401.*talos key set compat", talos("doctor", code=1).stdout)
    monkeypatch.delenv("TALOS_MODEL")
    monkeypatch.delenv("TALOS_BASE_URL")
    assert re.search(r"FAIL +model .*ANTHROPIC_API_KEY", talos("doctor", code=1).stdout)


def test_doctor_suggests_the_model_that_a_runtime_does_have(server):
    assert re.search(r"FAIL .*does not list fakr.*fake", talos("doctor", "--model", "vllm/fakr", code=1).stdout)


def test_models_lists_windows_and_prices_and_can_be_searched(server):
    server.pages["/v1/models"]["data"] += [{"id": "claude-sonnet-4-5", "context_length": 200_000}]
    assert re.search(r"compat/claude-sonnet-4-5 +128,000 +3 +15\n", talos("models").stdout)
    assert json.loads(talos("models", "list", "FAKE", "--json").stdout) == [{"name": "compat/fake", "window": 128_000}]


def test_usage_adds_up_each_models_requests(server):
    assert "No requests" in talos("usage").stderr
    server.reply(calls=[("search", {})], usage={"input": 1000, "output": 10, "cache_read": 0, "cost": 0.25})
    server.reply("Done.", usage={"input": 3000, "output": 30, "cache_read": 1000, "cost": 0.5})
    server.reply("Done.", usage=False)
    talos("-p", "hi")
    talos("-p", "hi", "--model", "compat/silent")
    rows = sorted(line.split()[1:] for line in talos("usage").stdout.splitlines()[1:])
    assert rows == [
        ["3", "4,000", "25%", "40", "$0.7500"],
        ["compat/fake", "2", "4,000", "25%", "40", "$0.7500"],
        ["compat/silent", "1", "-", "-", "-", "-"],
    ]


def test_a_piped_key_is_saved_used_listed_and_removed_but_never_shown(server, vault, home):
    server.key, server.pages["/v1/models"] = KEY, guarded(KEY, server.pages["/v1/models"])
    runs = [talos("key", "set", "compat", piped=f"\ufeff{KEY}\r\n"), talos("-p", "hi"), talos("key", "list")]
    assert runs[1].stdout == "Done.\n" and re.search(r"compat +the keyring", runs[2].stdout)
    assert KEY not in str(runs) and files_holding(KEY, home) == [home / "vault.json"]
    talos("key", "remove", "compat")
    assert vault() == {}


def test_a_key_that_cannot_be_kept_is_a_failure(server):
    assert "Set TALOS_API_KEY" in talos("key", "set", "compat", piped=KEY, code=1).stderr
