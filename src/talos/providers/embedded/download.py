"""Fetches a model's file from the hub, going on from where an earlier try stopped."""

import asyncio
import contextlib
import fcntl
import hashlib
import os
import re
import shutil
import time
from collections.abc import AsyncIterator, Callable
from io import BufferedRandom

from talos.core.errors import ProviderError
from talos.core.messages import Frozen
from talos.providers.embedded.weights import Weights
from talos.providers.http import httpx, new_client

SILENCE_SECONDS = 60
REPORT_SECONDS = 0.1
BLOCK = 1 << 20


class Remote(Frozen, frozen=True):
    size: int
    sha256: str
    """Empty where the hub does not give it."""


async def inspect(weights: Weights) -> Remote:
    async with _request("HEAD", weights, {}) as response:
        # The hub puts the file's hash on its redirect to the store that holds the bytes.
        tags = (hop.headers.get("x-linked-etag", "") for hop in (*response.history, response))
        digest = re.search(r"\b[0-9a-f]{64}\b", " ".join(tags))
        size = response.headers.get("content-length", "")
    if not size.isdecimal():
        raise ProviderError(f"The hub gives no size for {weights.url}. Fetch it yourself, and use local/PATH.")
    return Remote(int(size), weights.sha256 or (digest[0] if digest else ""))


async def fetch(weights: Weights, progress: Callable[[int, int], None]) -> None:
    remote = await inspect(weights)
    try:
        with await asyncio.to_thread(_open_partial, weights, remote) as file:
            if file.tell() < remote.size:
                await _append(weights, remote, file, progress)
            await asyncio.to_thread(_finish, weights, remote, file)
    except OSError as error:
        raise ProviderError(f"Could not write {weights.partial}: {error}. Make room there, and try again.") from error
    progress(remote.size, remote.size)


def _open_partial(weights: Weights, remote: Remote) -> BufferedRandom:
    weights.path.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(weights.partial.open("a+b"))
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ProviderError("Another talos is downloading this model. Wait for it to finish.") from None
        if (short := remote.size - file.tell() - shutil.disk_usage(weights.path.parent).free) > 0:
            raise ProviderError(f"The disk of {weights.path.parent} needs {short / 1e9:.1f} GB more for this model.")
        stack.pop_all()
    return file


async def _append(weights: Weights, remote: Remote, file: BufferedRandom, progress: Callable[[int, int], None]) -> None:
    have, reported, block = file.tell(), 0.0, bytearray()
    async with _request("GET", weights, {"Range": f"bytes={have}-"} if have else {}) as response:
        if response.status_code != 206:
            have = file.truncate(0)
        try:
            async for data in response.aiter_raw():
                block += data
                have += len(data)
                if have > remote.size:
                    break
                if len(block) >= BLOCK:
                    full, block = block, bytearray()
                    await asyncio.to_thread(file.write, full)
                if time.monotonic() - reported >= REPORT_SECONDS:
                    reported = time.monotonic()
                    progress(have, remote.size)
        finally:
            await asyncio.to_thread(file.write, block)


def _finish(weights: Weights, remote: Remote, file: BufferedRandom) -> None:
    size = file.seek(0, os.SEEK_END)
    if size < remote.size:
        raise ProviderError("The download was cut short. Try again; it goes on from where it stopped.")
    file.seek(0)
    if size > remote.size or (remote.sha256 and hashlib.file_digest(file, "sha256").hexdigest() != remote.sha256):
        weights.partial.unlink()
        raise ProviderError("The download does not match its checksum, and has been removed. Try again.")
    weights.partial.replace(weights.path)


@contextlib.asynccontextmanager
async def _request(method: str, weights: Weights, headers: dict[str, str]) -> AsyncIterator[httpx.Response]:
    # httpx does not pass the token on to another host.
    if token := os.environ.get("HF_TOKEN", "").strip():
        headers = {**headers, "Authorization": f"Bearer {token}"}
    client = await asyncio.to_thread(new_client, weights.url, {"Accept-Encoding": "identity", **headers})
    try:
        async with (
            client,
            client.stream(method, weights.url, follow_redirects=True, timeout=SILENCE_SECONDS) as response,
        ):
            if not response.is_success:
                raise ProviderError(
                    f"The hub answered {response.status_code} for {weights.url}. Check the name, set HF_TOKEN if the "
                    "model is gated, or fetch a GGUF file yourself and use local/PATH."
                )
            yield response
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise ProviderError(
            f"Could not fetch {weights.url}: {str(error) or 'timed out'}. Check the network and try again; "
            "a download goes on from where it stopped."
        ) from error
