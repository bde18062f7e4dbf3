"""Finds a model for a first run."""

import asyncio
import contextlib
from urllib.parse import urlsplit

from talos.core.errors import TalosError
from talos.core.messages import Frozen
from talos.providers.embedded.weights import downloaded, has_engine
from talos.providers.endpoint import Endpoint, Traits, provider_endpoint
from talos.providers.keys import key_source
from talos.providers.presets import PRESETS
from talos.providers.survey import served_models
from talos.settings.schema import Settings

LOOK_SECONDS = 1.5


class Choice(Frozen, frozen=True):
    model: str
    why: str
    """A sentence for the user, which names the model."""


async def choose_model(settings: Settings) -> Choice | None:
    """A server that the settings name, else a provider with a key, else a runtime or a model on this machine."""
    endpoints = await asyncio.to_thread(usable_endpoints, settings)
    named = [endpoint for endpoint in endpoints if endpoint.settings.base_url and not endpoint.preset.model]
    if choice := await _first_running(named):
        return choice
    for endpoint in endpoints:
        if endpoint.preset.model and (source := await asyncio.to_thread(key_source, endpoint)):
            why = f"{source} is set" if source in endpoint.key_variables else f"its key is in {source}"
            return _choice(endpoint, await _usual_model(endpoint), why)
    if choice := await _first_running([endpoint for endpoint in endpoints if endpoint.own and endpoint not in named]):
        return choice
    if fetched := await asyncio.to_thread(lambda: has_engine() and downloaded()):
        return _choice(provider_endpoint(settings, "local"), fetched[0], "it is downloaded")
    return None


def known_endpoints(settings: Settings) -> list[Endpoint]:
    """Every provider that has an address, but the embedded one."""
    found = []
    for provider in {**PRESETS, **settings.providers}:
        with contextlib.suppress(TalosError):
            found.append(provider_endpoint(settings, provider))
    return [endpoint for endpoint in found if endpoint.provider != "local"]


def usable_endpoints(settings: Settings) -> list[Endpoint]:
    """Those that have the key they need, and that talos may look for. Some may not be running."""
    return [
        endpoint
        for endpoint in known_endpoints(settings)
        if (key_source(endpoint) or not endpoint.needs_key)
        and not (settings.offline and endpoint.own and not endpoint.settings.base_url)
    ]


async def models_or_none(endpoint: Endpoint) -> dict[str, Traits] | None:
    """None where the provider does not answer."""
    try:
        if endpoint.loopback and not await _listens(endpoint):
            return None
        return await served_models(endpoint)
    except TalosError:
        return None


def _choice(endpoint: Endpoint, model: str, why: str) -> Choice:
    name = f"{endpoint.provider}/{model}"
    return Choice(name, f"Using {name}, since {why}.")


async def _usual_model(endpoint: Endpoint) -> str:
    """A vendor's variables are often pointed at some other server, which has other models."""
    served = None if endpoint.needs_key else await models_or_none(endpoint)
    return next(iter(served)) if served and endpoint.preset.model not in served else endpoint.preset.model


async def _first_running(endpoints: list[Endpoint]) -> Choice | None:
    for endpoint, models in zip(endpoints, await asyncio.gather(*map(models_or_none, endpoints)), strict=True):
        if models:
            why = f"{endpoint.preset.title if endpoint.own else 'a server'} is running at {endpoint.host}"
            return _choice(endpoint, next(iter(models)), why)
    return None


async def _listens(endpoint: Endpoint) -> bool:
    """A bare connection tells, without the time that it takes to load an HTTP client."""
    url = urlsplit(endpoint.url)
    try:
        async with asyncio.timeout(LOOK_SECONDS):
            _, writer = await asyncio.open_connection(url.hostname, url.port or url.scheme)
    except OSError:
        return False
    writer.close()
    return True
