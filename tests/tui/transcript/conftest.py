"""Long stored chats, the mouse and the clipboard."""

import base64
import re

import pytest

from talos.core.messages import says


@pytest.fixture
def long_chat(server, open_chat):
    """Stores "question N" and "answer N" for each N below `exchanges`. Resume it with resume="latest"."""

    async def store(exchanges):
        server.window = 10_000_000
        chat = await open_chat()
        await chat.ask("the very first words")
        pairs = ((says("user", f"question {n}"), says("assistant", f"answer {n}.")) for n in range(exchanges))
        await chat._session.append(*(message for pair in pairs for message in pair))
        await chat.close()

    return store


@pytest.fixture
def copied(monkeypatch):
    """`copied(user)` is the list of texts that the terminal is then asked to put on its clipboard."""
    monkeypatch.setenv("SSH_TTY", "/dev/pts/0")

    def watch(user):
        texts = []

        def write(codes):
            texts.extend(base64.b64decode(data).decode() for data in re.findall("\x1b]52;c;(.*?)\x07", codes))

        monkeypatch.setattr(user.app._driver, "write", write)
        return texts

    return watch
