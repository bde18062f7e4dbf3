"""The connection to one model server: its questions, and its streams of events."""

import asyncio
import contextlib
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from typing import TYPE_CHECKING, Any

import msgspec

from talos.core.errors import ProviderError
from talos.providers.endpoint import Endpoint
from talos.providers.faults import TRIES, Fault, Unreachable, refusal
from talos.providers.keys import Key, find_key, how_to_set

if TYPE_CHECKING:
    import httpx

ASK_SECONDS = 4
MAX_BODY = 64 << 20
# A stream of more than FAST events a second is left to pile up between reads, which cost more than events do.
FAST, PAUSE = 200, 0.02
UNPACED = 100


class Connection:
    """httpx is loaded at first use, in a thread."""

    def __init__(self, endpoint: Endpoint, headers: Callable[[Key | None], dict[str, str]], key: Key | None = None):
        self.endpoint = endpoint
        self._headers = headers
        self._given = self._key = key
        self._signed = False
        self._client: httpx.AsyncClient | None = None
        self._opening = asyncio.Lock()
        self._used = 0.0

    @property
    def idle(self) -> float:
        """Seconds since the last request."""
        return time.monotonic() - self._used

    async def open(self) -> "httpx.AsyncClient":
        async with self._opening:
            if not (self._client and self._signed):
                self._client, self._signed = await asyncio.to_thread(self._connect), True
        return self._client

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.aclose()

    async def ask(self, path: str, body: object = None, *, root: bool = False, seconds: float = ASK_SECONDS) -> Any:
        """The JSON at a path, by POST if there is a body. It tries once."""
        await self.open()
        try:
            async with (
                asyncio.timeout(seconds),
                self._exchange(self.endpoint.at(path, root=root), body, {}) as response,
            ):
                return msgspec.json.decode(await response.aread())
        except TimeoutError:
            raise Fault(f"{self.endpoint.address} did not answer in {seconds:g} s", "Check the address.") from None
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise self.unreadable() from None

    async def events(
        self, path: str, body: object, purpose: str, patience: Callable[[], float]
    ) -> AsyncGenerator[list[str], None]:
        """Each event's JSON, in batches of what has arrived. An empty batch comes when the request has left.

        Raises TimeoutError after `patience()` seconds without an event.
        """
        await self.open()
        batch: list[str] = []
        ready = asyncio.Event()

        async def trace(step: str, _: object) -> None:
            if step.endswith("send_request_body.complete"):
                ready.set()

        async def read() -> None:
            headers = {"X-Talos-Purpose": purpose, "Accept-Encoding": "identity"}
            async with self._exchange(self.endpoint.at(path), body, headers, trace=trace) as response:
                count, since = 0, time.monotonic()
                async for event in self._split(response):
                    batch.append(event)
                    count += 1
                    if len(batch) > 1:
                        continue
                    if count > UNPACED:
                        if count > FAST * (time.monotonic() - since):
                            await asyncio.sleep(PAUSE)
                        else:
                            count, since = 0, time.monotonic()
                    ready.set()

        async def read_in_scope() -> None:
            with scope:
                await read()

        # httpcore shields its cleanup only from anyio's cancelling. Task.cancel() there leaves the socket open.
        from anyio import CancelScope

        scope = CancelScope()
        reader = asyncio.create_task(read_in_scope())
        reader.add_done_callback(lambda _: ready.set())
        try:
            while batch or not reader.done():
                async with asyncio.timeout(patience()):
                    await ready.wait()
                ready.clear()
                arrived = batch.copy()
                batch.clear()
                if arrived or not reader.done():
                    yield arrived
            reader.result()
        finally:
            if not reader.done():
                scope.cancel()
                await asyncio.wait([reader])
            if not reader.cancelled():
                reader.exception()

    def unreadable(self) -> Fault:
        return Fault(
            f"{self.endpoint.address} did not answer as a model server does",
            "Check the address, which usually ends in /v1, and the provider's protocol.",
        )

    def _connect(self) -> "httpx.AsyncClient":
        from talos.providers.http import new_client

        endpoint = self.endpoint
        self._key = self._given or find_key(endpoint)
        if not self._key and endpoint.needs_key:
            raise ProviderError(f"{endpoint.preset.title} needs a key. {how_to_set(endpoint)}")
        headers = {"Content-Type": "application/json", **self._headers(self._key), **endpoint.dialect.headers}
        if not self._client:
            return new_client(endpoint.url, headers)
        self._client.headers.update(headers)
        return self._client

    @contextlib.asynccontextmanager
    async def _exchange(
        self, url: str, body: object, headers: dict[str, str], **extensions: object
    ) -> AsyncIterator["httpx.Response"]:
        client = await self.open()
        from talos.providers.http import Capped, send

        reused, self._used = bool(self._used), time.monotonic()
        method, content = ("GET", None) if body is None else ("POST", msgspec.json.encode(body))
        with self._explained():
            request = client.build_request(method, url, content=content, headers=headers, extensions=extensions)
            async with contextlib.aclosing(await send(client, request, reused)) as response:
                response.stream = Capped(response, MAX_BODY)
                if not response.is_success:
                    # The user may put a refused key right without leaving talos.
                    self._signed &= response.status_code not in (400, 401, 403)
                    await response.aread()
                    raise self.refused(response.status_code, response.text, dict(response.headers))
                yield response

    def refused(self, status: int, body: str, headers: dict[str, str]) -> ProviderError:
        # Some servers repeat the key in their error. A short one is a placeholder, and may be any word.
        if self._key and len(self._key.value) >= 8:
            body = body.replace(self._key.value, "[key]")
        return refusal(self.endpoint, status, body, headers)

    async def _split(self, response: "httpx.Response") -> AsyncIterator[str]:
        from httpx_sse import EventSource

        kind = response.headers.get("content-type", "")
        if "text/event-stream" in kind:
            async for event in EventSource(response).aiter_sse():
                if event.data:
                    yield event.data
        elif "ndjson" in kind:
            # Not aiter_lines, which also splits at characters that JSON may hold unescaped.
            pending: list[str] = []
            async for text in response.aiter_text():
                *ends, rest = text.split("\n")
                for end in ends:
                    yield "".join(pending) + end
                    pending.clear()
                pending.append(rest)
        else:
            await response.aread()
            yield response.text

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        from talos.providers.http import httpx

        endpoint = self.endpoint
        try:
            yield
        except httpx.ProxyError as error:
            raise Fault(f"The proxy refused the connection: {error}", "Check HTTPS_PROXY and NO_PROXY.") from error
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                way_out = "If it is signed by your own authority, point SSL_CERT_FILE at that authority's PEM file."
                raise Fault(f"The certificate of {endpoint.host} is not trusted: {error}", way_out) from error
            start = endpoint.preset.start or "Start the server"
            way_out = f"{start}, or correct the address." if endpoint.loopback else "Check the network and any proxy."
            detail = "" if endpoint.loopback and "SSL" not in str(error) else f": {str(error) or 'timed out'}"
            cause = f"Could not connect to {endpoint.address}{detail}"
            raise Unreachable(cause, way_out, tries=2 if endpoint.loopback else 4) from error
        except (httpx.InvalidURL, httpx.LocalProtocolError, httpx.DecodingError) as error:
            raise self.unreadable() from error
        except (httpx.TransportError, OSError) as error:
            cause = f"The connection to {endpoint.host} broke"
            raise Fault(cause, "Check the network and the server's log, and try again.", tries=TRIES) from error
