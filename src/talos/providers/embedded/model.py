"""A model served by a child process, on loopback and behind a random key."""

import asyncio
import contextlib
import json
import os
import sys
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from talos.core.errors import ProviderError
from talos.core.providers import Request
from talos.providers.draft import Json
from talos.providers.embedded.weights import NAMED, runnable
from talos.providers.endpoint import Endpoint, Traits
from talos.providers.keys import Key
from talos.providers.served import ServedModel
from talos.settings.folders import folder

WINDOW = 16_384
# llama.cpp's default of 0.8 makes a small model careless with exact text.
SAMPLING = {"temperature": 0.2}


class EmbeddedModel(ServedModel):
    """The process starts when it is first needed, and again if it has died."""

    def __init__(self, endpoint: Endpoint) -> None:
        dialect = replace(endpoint.dialect, body=SAMPLING | endpoint.dialect.body)
        self._endpoint = replace(endpoint, url=endpoint.preset.url, protocol="compat", dialect=dialect)
        super().__init__(self._endpoint)
        self._window = endpoint.settings.window or WINDOW
        self._engine: asyncio.subprocess.Process | None = None
        self._starting = asyncio.Lock()

    async def describe(self) -> None:
        """Does not start the process: a model is known before it runs, but for a window that is unusually small."""
        await self.profile.load()
        if not self._engine:
            window = min(self._window, self.profile.traits.trained or self._window)
            await self.profile.told(replace(self.profile.traits, window=window, slots=1, vision=False))

    async def warm(self) -> None:
        with contextlib.suppress(ProviderError):
            await self._prepare()

    async def close(self) -> None:
        await super().close()
        await self._stop()

    async def _prepare(self) -> None:
        async with self._starting:
            if not self._engine or self._engine.returncode is not None:
                try:
                    await self._start()
                except BaseException:
                    await self._stop()
                    raise
        await super()._prepare()

    async def _traits(self) -> Traits:
        traits = await super()._traits()
        named = NAMED.get(self._endpoint.model)
        # llama.cpp gives less than was asked for only where the model was trained for less.
        trained = traits.window if traits.window and traits.window < self._window else None
        return replace(traits, trained=trained, tools=named.native_calls if named else traits.tools)

    def _body(self, request: Request) -> Json:
        # Left to its template, such a model thinks before a summary, for minutes on a CPU.
        return super()._body(replace(request, effort="none") if self.constrained else request)

    async def _start(self) -> None:
        path, log = await asyncio.to_thread(self._files)
        pipe = asyncio.subprocess.PIPE
        with log:
            # -P keeps the project's code off the import path; a session of its own keeps Ctrl+C from it.
            self._engine = engine = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", f"{__package__}.engine"),
                stdin=pipe,
                stdout=pipe,
                stderr=log,
                start_new_session=True,
            )
        assert engine.stdin and engine.stdout
        key = os.urandom(24).hex()
        orders = {"path": str(path), "window": self._window, "slots": self._endpoint.settings.slots or 1, "key": key}
        engine.stdin.write(json.dumps(orders).encode() + b"\n")
        address = (await engine.stdout.readline()).decode().strip()
        if not address:
            raise ProviderError(
                f"Could not load {path}. It may be damaged, or too large for this machine's memory; see {log.name}."
            )
        await self._connection.close()
        self._serve_from(replace(self._endpoint, url=f"{address}/v1"), Key(key, "talos"))
        self._described = False

    def _files(self) -> tuple[Path, BinaryIO]:
        path, log = runnable(self._endpoint.model), folder("cache") / "embedded.log"
        try:
            log.parent.mkdir(parents=True, exist_ok=True)
            return path, log.open("wb")
        except OSError as error:
            raise ProviderError(f"Could not write {log}: {error.strerror}. Check its permissions.") from error

    async def _stop(self) -> None:
        engine, self._engine = self._engine, None
        if engine:
            with contextlib.suppress(ProcessLookupError):
                engine.kill()
            await engine.communicate()
