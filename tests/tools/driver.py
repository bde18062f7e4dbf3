"""Drives the tools as a model does: through a real chat, against the fake server."""

import asyncio
import os
import subprocess

import pytest

from talos.core.events import Asked, Logged, ToolProgress
from talos.core.messages import Message
from talos.core.tools import Answer
from talos.workspace.sandbox import available

needs_sandbox = pytest.mark.skipif(not available(), reason="bubblewrap does not work here")


class Agent:
    """Questions get the `answers` in turn, and then no. An answer may be a function, which may return None to wait."""

    def __init__(self, chat, server):
        self.chat, self.server = chat, server
        self.events, self.questions, self.answers = [], [], []
        chat.subscribe(self._hear)

    def _hear(self, event):
        self.events.append(event)
        if isinstance(event, Asked):
            self.questions.append(event.question)
            answer = self.answers.pop(0) if self.answers else "no"
            answer = answer() if callable(answer) else answer
            if answer:
                self.chat.answer(event.question.id, Answer(answer) if isinstance(answer, str) else answer)

    @property
    def results(self):
        messages = [each.entry.payload for each in self.events if isinstance(each, Logged)]
        return [result for each in messages if isinstance(each, Message) for result in each.results]

    @property
    def shown(self):
        return "".join(each.text for each in self.events if isinstance(each, ToolProgress))

    @property
    def sent(self):
        return "\n".join(request.text for request in self.server.requests)

    async def turn(self, *calls, text="go"):
        self.server.reply("", calls=list(calls))
        await self.chat.ask(text)
        assert self.server.refusals == []
        return self.results[-len(calls) :]

    async def call(self, tool, **arguments):
        return (await self.turn((tool, arguments)))[0]

    async def shell(self, command, **arguments):
        return await self.call("shell", command=command, **arguments)


@pytest.fixture
def start(server, open_chat):
    async def started(permission="workspace", **options):
        return Agent(await open_chat(permission=permission, **{"interactive": True} | options), server)

    return started


@pytest.fixture
async def agent(start):
    return await start()


@pytest.fixture
def no_sandbox(tmp_path, monkeypatch):
    """A machine whose kernel refuses bubblewrap."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/bwrap").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


def unique_sleep():
    """A command by which its process can be told from all others."""
    return f"sleep 300.{int.from_bytes(os.urandom(4))}"


def is_running(command):
    listing = subprocess.run(["ps", "-A", "-o", "args="], capture_output=True, text=True, errors="replace").stdout
    return command in listing.splitlines()
