"""The three ways to get a model: a key, a server's address, or a download."""

import asyncio
import contextlib
import dataclasses
from collections.abc import Callable
from urllib.parse import urlsplit

from talos.core.errors import ProviderError, TalosError
from talos.core.messages import Frozen
from talos.providers import keys
from talos.providers.embedded.weights import NAMED, Weights, require_engine, weights
from talos.providers.endpoint import Endpoint, Traits, provider_endpoint
from talos.providers.faults import Fault, Unreachable
from talos.providers.offers import Offer, offers_of
from talos.providers.presets import PRESETS
from talos.providers.survey import served_models
from talos.settings.save import save_setting
from talos.settings.schema import ProviderSettings, Settings


class KeyedProvider(Frozen, frozen=True):
    name: str
    title: str
    variable: str
    key_page: str
    has_key: bool


class Connected(Frozen, frozen=True):
    model: str
    """The one to suggest."""
    offers: tuple[Offer, ...]
    note: str = ""


class Download(Frozen, frozen=True):
    model: str
    size: int
    have: int
    source: str
    path: str
    about: str


def keyed_providers(settings: Settings) -> list[KeyedProvider]:
    endpoints = (provider_endpoint(settings, name) for name, preset in PRESETS.items() if preset.key_page)
    return [
        KeyedProvider(
            one.provider, one.preset.title, one.key_variables[0], one.preset.key_page, bool(keys.key_source(one))
        )
        for one in endpoints
    ]


async def connect_key(settings: Settings, provider: str, value: str) -> Connected:
    """A key that the provider refuses is not kept."""
    if provider == "local":
        raise TalosError("The embedded model needs no key. `talos models download` fetches it.")
    endpoint, key = provider_endpoint(settings, provider), keys.checked(keys.Key(value, "the set-up"))
    try:
        models = await served_models(endpoint, key)
    except Fault as fault:
        if fault.status in (400, 401, 403):
            raise ProviderError(f"{fault.cause.rstrip('.')}. The key was not saved; copy it again.") from fault
        if fault.status not in (404, 405):
            raise
        models = {}  # Some gateways list none.
    return await _connected(endpoint, models, key)


async def connect_address(settings: Settings, url: str, value: str = "") -> Connected:
    """Finds out what runs there, and saves the address under that provider."""
    key = keys.checked(keys.Key(value, "the set-up")) if value else None
    endpoint = _at(settings, "compat", url)
    models: dict[str, Traits] | None = None
    if not endpoint.url.endswith("/v1"):
        try:
            models = await served_models(longer := _at(settings, "compat", endpoint.at("/v1")), key)
            endpoint = longer
        except Fault as fault:
            if isinstance(fault, Unreachable) or fault.status in (401, 403):
                raise
    if models is None:
        models = await served_models(endpoint, key)
    if not models:
        raise ProviderError(f"The server at {endpoint.address} has no model. Load or pull one there, and try again.")
    endpoint = _at(settings, next(iter(models.values())).runtime or "compat", endpoint.url)
    await asyncio.to_thread(save_setting, ("providers", endpoint.provider, "base_url"), endpoint.url)
    return await _connected(endpoint, models, key)


async def pending_download(settings: Settings, model: str) -> Download | None:
    """What would have to be fetched to use that model."""
    missing = await asyncio.to_thread(_missing, settings, model)
    if not missing:
        return None
    from talos.providers.embedded.download import inspect

    size, have = (await inspect(missing)).size, 0
    with contextlib.suppress(OSError):
        have = (await asyncio.to_thread(missing.partial.stat)).st_size
    named = NAMED.get(model.removeprefix("local/"))
    source = urlsplit(missing.url.partition("/resolve/")[0])
    about = named.about if named else ""
    return Download(model, size, have, f"{source.hostname}{source.path}", str(missing.path), about)


async def download(settings: Settings, model: str, progress: Callable[[int, int], None]) -> None:
    if missing := await asyncio.to_thread(_missing, settings, model):
        from talos.providers.embedded.download import fetch

        await fetch(missing, progress)


def _missing(settings: Settings, model: str) -> Weights | None:
    if not model.startswith("local/"):
        return None
    require_engine()
    wanted = weights(model.removeprefix("local/"))
    if wanted.path.exists():
        return None
    if settings.offline:
        raise TalosError(f"{model} is not downloaded, and talos is offline. Unset TALOS_OFFLINE, or use local/PATH.")
    return wanted


def _at(settings: Settings, provider: str, url: str) -> Endpoint:
    own = dataclasses.replace(settings.providers.get(provider, ProviderSettings()), base_url=url.strip() or "?")
    return provider_endpoint(dataclasses.replace(settings, providers={provider: own}), provider)


async def _connected(endpoint: Endpoint, models: dict[str, Traits], key: keys.Key | None) -> Connected:
    note = ""
    variable = keys.variable(endpoint)
    source = await asyncio.to_thread(keys.key_source, endpoint)
    if key and not await asyncio.to_thread(keys.save_key, endpoint, key.value):
        note = (
            f"There is no system keyring to keep the key in, so it lasts until talos ends. Set {variable} to keep it."
        )
    elif key and source in endpoint.key_variables:
        note = f"The key is saved, but {source} is set, and will be used in its place when talos next starts."
    offers = await offers_of([(endpoint, models or {endpoint.preset.model or "NAME": Traits()})])
    return Connected(offers[0].name, tuple(offers), note)
