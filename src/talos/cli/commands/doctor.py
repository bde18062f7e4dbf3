"""Check the set-up: settings, store, git, sandbox, and the model's key, server and window.

It asks the server about the model but sends no prompt, so it costs nothing. It exits with 1 if a check fails.
"""

import asyncio
import contextlib
import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import AsyncIterator, Awaitable

from talos.cli.opening import open_settings
from talos.cli.output import out
from talos.core.errors import TalosError
from talos.providers import keys
from talos.providers.connect import open_provider
from talos.providers.discover import choose_model
from talos.providers.embedded.weights import runnable
from talos.providers.endpoint import Endpoint, model_endpoint
from talos.providers.faults import Fault
from talos.providers.survey import served_models
from talos.settings.check import did_you_mean
from talos.settings.files import user_file
from talos.settings.folders import folder
from talos.settings.schema import Settings
from talos.store.database import Database
from talos.workspace.sandbox import sandbox_works

SMALL_WINDOW = 8_000
OK, NOTE, FAILED = "ok", "note", "FAIL"
Finding = tuple[str, str]


def configure(parser: ArgumentParser) -> None:
    """It has no arguments of its own."""


async def run(args: Namespace) -> int:
    failed = False
    async for subject, (verdict, text) in _findings(args):
        out(f"{verdict:<5} {subject:<9} {text}")
        failed |= verdict == FAILED
    return int(failed)


async def _findings(args: Namespace) -> AsyncIterator[tuple[str, Finding]]:
    yield "store", await _checked(_store())
    git = shutil.which("git")
    yield "git", (OK, git) if git else (NOTE, "Not installed, so there are no checkpoints and no undo.")
    no_sandbox = "None works here, so commands ask first. On Linux, install bubblewrap."
    yield "sandbox", (OK, "Commands can be confined to the project.") if await sandbox_works() else (NOTE, no_sandbox)
    subject = "settings"
    try:
        _, settings = open_settings(args)
        yield (
            subject,
            (OK, str(user_file()) if user_file().exists() else f"The defaults; {user_file()} can change them."),
        )
        for warning in settings.warnings:
            yield subject, (NOTE, warning)
        subject = "model"
        name, why = await _model(settings)
        endpoint = model_endpoint(settings, name)
        yield subject, (OK, why)
    except TalosError as error:
        yield subject, (FAILED, str(error))
        return
    reached = await _checked(_file(endpoint) if endpoint.provider == "local" else _server(endpoint))
    yield "server", reached
    if reached[0] != FAILED:
        yield "window", await _window(settings, name)


async def _checked(check: Awaitable[Finding]) -> Finding:
    try:
        return await check
    except TalosError as error:
        return FAILED, str(error)


async def _store() -> Finding:
    async with contextlib.AsyncExitStack() as stack:
        db = Database(folder("data") / "talos.db")
        stack.push_async_callback(db.close)
        verdict = await db.run(lambda connection: connection.execute("PRAGMA quick_check(1)").fetchone()[0])
    if verdict != "ok":
        return FAILED, f"{db.path} is damaged: {verdict}. Move it aside to start afresh, or try `sqlite3 .recover`."
    return OK, str(db.path)


async def _model(settings: Settings) -> tuple[str, str]:
    if settings.model:
        return settings.model, f"{settings.model}, from {settings.origins.get('model', 'the settings')}"
    if choice := await choose_model(settings):
        return choice.model, choice.why
    raise TalosError("None is set or found. Run `talos` to set one up, or set a key such as ANTHROPIC_API_KEY.")


async def _file(endpoint: Endpoint) -> Finding:
    return OK, f"Embedded, from {runnable(endpoint.model)}"


async def _server(endpoint: Endpoint) -> Finding:
    source = await asyncio.to_thread(keys.key_source, endpoint)
    answers = f"{endpoint.address} answers{f', with the key from {source}' if source else ''}"
    try:
        models = await served_models(endpoint)
    except Fault as fault:
        if fault.status in (404, 405):
            return NOTE, f"{answers}, but has no list of models. If requests fail, check that it ends in /v1."
        raise
    any_name = [traits.runtime for traits in models.values()] == ["llamacpp"]
    if any_name or {endpoint.model, f"{endpoint.model}:latest"} & set(models):
        return OK, answers
    # A vendor's list leaves out aliases, so only a runtime's is the last word.
    missing = f"{answers}, but does not list {endpoint.model}.{did_you_mean(endpoint.model, list(models))}"
    return FAILED if endpoint.own else NOTE, f"{missing} `talos models` shows what it has."


async def _window(settings: Settings, name: str) -> Finding:
    provider = open_provider(settings, name)
    try:
        await provider.describe()
    finally:
        await provider.close()
    info = provider.info
    if info.window_source == "guess":
        return NOTE, f"{info.window:,} tokens is a guess. Set it with --window, or under [providers.NAME]."
    text = f"{info.window:,} tokens, from the {info.window_source}."
    text += " Tool calls are held to a JSON schema." * provider.constrained
    return (NOTE, f"{text} That is little to work in; raise it.") if info.window < SMALL_WINDOW else (OK, text)
