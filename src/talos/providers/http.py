"""An HTTP client that obeys the usual variables for proxies and certificates, and loads no more than it needs."""

# ruff: noqa: E402
import contextlib
import os
import ssl
import sys
from collections.abc import AsyncIterator

# With click installed, httpx imports its own command line, and with it rich and pygments.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]

import httpx

from talos.core.errors import ProviderError
from talos.providers.endpoint import is_loopback

__all__ = ["Capped", "httpx", "new_client", "send"]

CONNECT_SECONDS = 15
IDLE_SECONDS = 240
BUNDLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def new_client(url: str, headers: dict[str, str]) -> httpx.AsyncClient:
    """For requests to that URL's host. It reads the certificates, so call it in a thread."""
    # httpx would import this at its first request, on the event loop.
    import anyio._backends._asyncio  # noqa: F401

    try:
        return httpx.AsyncClient(
            headers={"User-Agent": "talos", **headers},
            verify=_certificates() if url.startswith("https") else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            trust_env=not is_loopback(url),
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx.Limits(keepalive_expiry=IDLE_SECONDS),
        )
    except (ImportError, ValueError, httpx.InvalidURL) as error:
        raise ProviderError(
            f"Could not set up the connection: {error}. Check HTTPS_PROXY, ALL_PROXY, NO_PROXY and any custom headers."
        ) from error


async def send(client: httpx.AsyncClient, request: httpx.Request, reused: bool) -> httpx.Response:
    """llama.cpp closes a connection after a stream without saying so, and the next request may already be on it."""
    if reused:
        with contextlib.suppress(httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError):
            return await client.send(request, stream=True)
    return await client.send(request, stream=True)


def _certificates() -> ssl.SSLContext:
    variable = next((name for name in BUNDLES if os.environ.get(name)), "")
    if not variable:
        return httpx.create_ssl_context()
    try:
        return ssl.create_default_context(cafile=os.environ[variable], capath=os.environ.get("SSL_CERT_DIR"))
    except OSError as error:
        raise ProviderError(
            f"Could not read the certificates in {os.environ[variable]}: {error}. Point {variable} at a PEM file."
        ) from error


class Capped(httpx.AsyncByteStream):
    """A response's body, which fails once it is longer than any real one."""

    def __init__(self, response: httpx.Response, limit: int) -> None:
        assert isinstance(response.stream, httpx.AsyncByteStream)
        self._stream = response.stream
        self._limit = limit

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > self._limit:
                raise ProviderError(f"The server's answer is over {self._limit >> 20} MB. Check its address.")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
