"""Asks a provider which models it serves."""

import contextlib
from collections.abc import AsyncIterator

from talos.providers.connection import Connection
from talos.providers.endpoint import Endpoint, Traits
from talos.providers.keys import Key
from talos.providers.served import reading, wire_of


async def served_models(endpoint: Endpoint, key: Key | None = None) -> dict[str, Traits]:
    """The likeliest first. It raises ProviderError for a wrong key too."""
    async with _connected(endpoint, key) as connection:
        if endpoint.preset.key_check != "/models" and endpoint.needs_key:
            await connection.ask(endpoint.preset.key_check)
        return await wire_of(endpoint).listing(connection)


@contextlib.asynccontextmanager
async def _connected(endpoint: Endpoint, key: Key | None) -> AsyncIterator[Connection]:
    connection = Connection(endpoint, wire_of(endpoint).headers, key)
    try:
        with reading(connection):
            yield connection
    finally:
        await connection.close()
