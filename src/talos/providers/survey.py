"""Asks a provider which models it serves."""

import contextlib
from collections.abc import AsyncIterator

from talos.providers.endpoint import Endpoint, Traits
from talos.providers.keys import Key
from talos.providers.link import Link
from talos.providers.served import reading, wire_of


async def served_models(endpoint: Endpoint, key: Key | None = None) -> dict[str, Traits]:
    """The likeliest first. It raises ProviderError for a wrong key too."""
    async with _linked(endpoint, key) as link:
        if endpoint.preset.key_check != "/models" and endpoint.needs_key:
            await link.ask(endpoint.preset.key_check)
        return await wire_of(endpoint).listing(link)


@contextlib.asynccontextmanager
async def _linked(endpoint: Endpoint, key: Key | None) -> AsyncIterator[Link]:
    link = Link(endpoint, wire_of(endpoint).headers, key)
    try:
        with reading(link):
            yield link
    finally:
        await link.close()
