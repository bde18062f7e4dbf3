"""Every test gets a scratch home, no keys and no network."""

import os
import subprocess

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

FOREIGN = ("TALOS_", "XDG_", "GIT_", "ANTHROPIC_", "OPENAI_", "OLLAMA_", "VLLM_", "LM_STUDIO_", "NO_COLOR", "TMUX")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """The scratch HOME. talos keeps everything in its folder `talos`."""
    for name in list(os.environ):
        foreign = name.startswith(FOREIGN) or name.upper().endswith(("_API_KEY", "_PROXY"))
        if foreign and not name.startswith("TALOS_LIVE_"):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    (home / "talos").mkdir()
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
    )
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("TALOS_HOME", str(home / "talos"))
    monkeypatch.setenv("TALOS_OFFLINE", "1")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    return home


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty folder named shop, which is the working folder."""
    root = tmp_path.resolve() / "shop"
    root.mkdir()
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def git(project):
    """Makes the project a repository, and runs git in it: git("add", "-A")."""

    def run(*arguments):
        return subprocess.run(["git", *arguments], cwd=project, check=True, capture_output=True, text=True).stdout

    run("init", "-q")
    return run


@pytest.fixture
def server(monkeypatch):
    """The strict fake, set as the model."""
    from tests.fake import FakeServer

    with FakeServer() as fake:
        monkeypatch.setenv("TALOS_MODEL", "compat/fake")
        monkeypatch.setenv("TALOS_BASE_URL", fake.url)
        monkeypatch.setenv("TALOS_WINDOW", str(fake.window))
        yield fake


@pytest.fixture
async def open_chat(project):
    """Opens chats as `Chat.open` does, and closes them after the test."""
    from talos import Chat

    chats = []

    async def opened(**options):
        chats.append(await Chat.open(**options))
        return chats[-1]

    yield opened
    for chat in chats:
        await chat.close()
