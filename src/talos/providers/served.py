"""A model behind an HTTP server, in any protocol: its requests, their retries, and what is known of it."""

import asyncio
import contextlib
import itertools
import json
import re
from collections.abc import AsyncGenerator, Iterator
from importlib import import_module
from typing import cast

from msgspec.structs import replace

from talos.core.errors import ProviderError
from talos.core.events import RequestSent, Retrying
from talos.core.messages import Reasoning, Usage
from talos.core.providers import ModelInfo, Piece, Request
from talos.providers import constrained, remedies
from talos.providers.connection import Connection
from talos.providers.draft import Draft, Json, feed, reply_of
from talos.providers.endpoint import Endpoint, Traits
from talos.providers.faults import TRIES, Fault, StreamError, Unreachable
from talos.providers.keys import Key
from talos.providers.profile import Profile
from talos.providers.wire import Wire

# Seconds before the first output, and of silence after it. A CPU takes minutes to read a long prompt.
HOSTED_PATIENCE, OWN_PATIENCE = (600.0, 300.0), (3600.0, 600.0)
# Seconds for the usage and the end of the body to follow a whole reply, and for the end to follow the last event.
USAGE_SECONDS, CLOSE_SECONDS = 5.0, 0.2
COLD_SECONDS = 45


def wire_of(endpoint: Endpoint) -> Wire:
    return cast(Wire, import_module(f"talos.providers.{endpoint.protocol}"))


@contextlib.contextmanager
def reading(connection: Connection) -> Iterator[None]:
    """JSON of the wrong shape means that the address leads to some other kind of server."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        raise connection.unreadable() from error


class ServedModel:
    def __init__(self, endpoint: Endpoint) -> None:
        self.profile = Profile(endpoint)
        self._serve_from(endpoint)
        self._describing = asyncio.Lock()
        self._described = False
        self._refuses_tools = False
        self._stale: list[Reasoning] = []

    @property
    def info(self) -> ModelInfo:
        return self.profile.info

    @property
    def efforts(self) -> tuple[str, ...]:
        known = self.profile.traits.efforts
        return self._connection.endpoint.dialect.efforts or (self._wire.EFFORTS if known is None else known)

    @property
    def constrained(self) -> bool:
        """Whether its replies are held to a JSON schema, in place of native tool calls."""
        endpoint = self._connection.endpoint
        if endpoint.protocol not in ("compat", "ollama"):
            return False
        if endpoint.settings.tool_calls:
            return endpoint.settings.tool_calls == "schema"
        return self._refuses_tools or self.profile.traits.tools is False

    async def describe(self) -> None:
        await self._ask_server()
        await self.profile.settle()

    async def learn_window(self, window: int) -> None:
        await self.profile.learn(window)

    async def warm(self) -> None:
        await self.describe()
        with contextlib.suppress(ProviderError):
            await self._connection.open()
            # Any answer leaves a connection open, and so takes the TLS handshake off the next request's way.
            if self._connection.idle > COLD_SECONDS and self._connection.endpoint.url.startswith("https"):
                await self._connection.ask(self._wire.PATH)

    async def stream(self, request: Request) -> AsyncGenerator[Piece, None]:
        for attempt in itertools.count(1):
            try:
                await self._prepare()
                async with contextlib.aclosing(self._attempt(request)) as pieces:
                    async for piece in pieces:
                        yield piece
                return
            except Fault as fault:
                if isinstance(fault, Unreachable):
                    self._described = False
                remedied = self._remedy(fault, request)
                if attempt >= fault.tries and not remedied:
                    raise
                pause = 0.0 if remedied else fault.pause(attempt)
                yield Retrying(attempt, pause, fault.cause)
                await asyncio.sleep(pause)

    async def count(self, request: Request) -> int | None:
        with contextlib.suppress(ProviderError):
            await self._prepare()
            with reading(self._connection):
                return await self._wire.count(self._connection, self.profile.traits, self._body(request)) or None
        return None

    async def price(self, usage: Usage) -> float | None:
        return await self.profile.price(usage)

    async def close(self) -> None:
        await self._connection.close()
        await self.profile.close()

    def _serve_from(self, endpoint: Endpoint, key: Key | None = None) -> None:
        self._wire = wire_of(endpoint)
        self._connection = Connection(endpoint, self._wire.headers, key)

    async def _prepare(self) -> None:
        """The shape of a request depends on what the server says, so it is asked first."""
        if not self._described:
            await self._ask_server()

    async def _ask_server(self) -> None:
        async with self._describing:
            await self.profile.load()
            if self._described:
                return
            try:
                if not self.profile.fresh:
                    await self.profile.told(await self._traits())
            except Unreachable:
                return
            except Fault as fault:
                if fault.status in (404, 405):
                    await self.profile.told(Traits())
                # It will say more once it has a right key, has loaded its model, or has been given it.
                if fault.status in (401, 503) or (
                    fault.status == 404 and self._connection.endpoint.protocol == "ollama"
                ):
                    return
            except ProviderError:
                return
            self._described = True

    async def _traits(self) -> Traits:
        with reading(self._connection):
            traits = await self._wire.describe(self._connection)
        endpoint = self._connection.endpoint
        if traits.runtime == "ollama" and endpoint.protocol != "ollama" and endpoint.dialect.native_ollama:
            # Ollama's /v1 drops the start of a long chat without a word.
            await self._connection.close()
            self._serve_from(replace(endpoint, protocol="ollama", url=endpoint.at("", root=True)))
            return await self._traits()
        return traits

    def _body(self, request: Request) -> Json:
        endpoint, traits = self._connection.endpoint, replace(self.profile.traits, window=self.info.window)
        messages, schema = request.messages, None
        if self._stale:
            messages = remedies.without_reasoning(messages, self._stale)
        if traits.vision is False:
            messages = remedies.without_images(messages)
        max_tokens = min(request.max_tokens, traits.max_output or request.max_tokens)
        request = replace(request, messages=messages, max_tokens=max_tokens)
        if request.tools and self.constrained:
            request, schema = constrained.constrain(request)
        body = self._wire.body(endpoint, traits, request, schema)
        for key, value in endpoint.dialect.body.items():
            body[key] = body[key] | value if isinstance(body.get(key), dict) and isinstance(value, dict) else value
        return body

    def _remedy(self, fault: Fault, request: Request) -> bool:
        """Change how requests are made, if the refusal calls for it. Each change can be made only once."""
        if fault.status not in (400, 422, 500):
            return False
        before = self._connection.endpoint, len(self._stale), self.constrained
        self._connection.endpoint = replace(before[0], dialect=remedies.mended(before[0].dialect, fault.cause))
        if re.search(remedies.STALE_REASONING, fault.cause, re.IGNORECASE):
            self._stale += [part for part in remedies.sealed(request.messages) if part not in self._stale]
        self._refuses_tools |= bool(re.search(remedies.NO_TOOLS, fault.cause))
        return before != (self._connection.endpoint, len(self._stale), self.constrained)

    async def _attempt(self, request: Request) -> AsyncGenerator[Piece, None]:
        connection, draft, sent = self._connection, self._wire.draft(self.info.name), False
        answer = constrained.Answer() if request.tools and self.constrained else None
        events = connection.events(self._wire.PATH, self._body(request), request.purpose, lambda: self._patience(draft))
        try:
            async with contextlib.aclosing(events):
                async for batch in events:
                    if not sent:
                        sent = True
                        yield RequestSent()
                    with reading(connection):
                        feed(draft, batch)
                        deltas = answer.deltas(draft.deltas()) if answer else draft.deltas()
                    for delta in deltas:
                        yield delta
        except StreamError as error:
            raise connection.refused(200, json.dumps(error.args[0]), {}) from None
        except TimeoutError:
            if not draft.finished:
                raise self._timed_out(draft) from None
        except Fault:
            if not draft.finished:
                raise
        if not draft.finished:
            raise Fault("The reply ended before it was whole", "Check the server's log, and try again.", tries=TRIES)
        with reading(connection):
            parts = [one for part in draft.parts() for one in (constrained.unwrap(part) if answer else [part])]
            reply = reply_of(parts, draft, request)
        # Some servers call a reply complete although it ran into the cap.
        if reply.stop == "end" and reply.usage.output == request.max_tokens:
            reply = replace(reply, stop="length")
        yield reply

    def _patience(self, draft: Draft) -> float:
        if draft.finished:
            return CLOSE_SECONDS if draft.closed else USAGE_SECONDS
        settings = self._connection.endpoint.settings
        start, stall = OWN_PATIENCE if self.info.source == "engine" else HOSTED_PATIENCE
        return settings.stall_timeout or stall if draft.started else settings.start_timeout or start

    def _timed_out(self, draft: Draft) -> Fault:
        endpoint = self._connection.endpoint
        what, key = ("stalled for", "stall_timeout") if draft.started else ("wrote nothing in", "start_timeout")
        return Fault(
            f"{endpoint.preset.title} {what} {self._patience(draft):g} s",
            f"Try again, or raise {key} under [providers.{endpoint.provider}] in config.toml.",
            tries=2,
        )
