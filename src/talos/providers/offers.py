"""The models that can be chosen now, with their windows and prices."""

import asyncio

from msgspec.structs import replace

from talos.core.messages import Frozen
from talos.providers import catalogue
from talos.providers.discover import models_or_none, usable_endpoints
from talos.providers.embedded import weights
from talos.providers.embedded.model import WINDOW
from talos.providers.endpoint import Endpoint, Traits
from talos.settings.schema import Settings


class Offer(Frozen, frozen=True):
    name: str
    window: int | None = None
    input_price: float | None = None
    """Dollars a million tokens."""
    output_price: float | None = None
    local: bool = False
    note: str = ""


async def all_offers(settings: Settings) -> list[Offer]:
    endpoints, embedded = await asyncio.to_thread(lambda: (usable_endpoints(settings), _embedded()))
    listings = await asyncio.gather(*map(models_or_none, endpoints))
    served = []
    for endpoint, models in zip(endpoints, listings, strict=True):
        if models is None and endpoint.preset.model:
            models = {endpoint.preset.model: Traits()}
        served.append((endpoint, models or {}))
    return [*await offers_of(served), *embedded]


async def offers_of(served: list[tuple[Endpoint, dict[str, Traits]]]) -> list[Offer]:
    """Each provider's usual model comes first among its own."""
    models = [
        (replace(endpoint, model=name), listing[name])
        for endpoint, listing in served
        for name in sorted(listing, key=endpoint.preset.model.__ne__)
    ]
    offers = []
    for (endpoint, traits), listed in zip(models, await catalogue.look_up([pair[0] for pair in models]), strict=True):
        local = endpoint.own or bool(traits.runtime)
        rates = None if local else listed.rates_at()
        input, output = (rates.input[0][1], rates.output[0][1]) if rates else (None, None)
        window = endpoint.settings.window or traits.window or listed.window
        offers.append(Offer(endpoint.name, window, input, output, local))
    return offers


def _embedded() -> list[Offer]:
    if not weights.has_engine():
        return []
    notes = {name: f"{named.size / 1e9:.1f} GB download" for name, named in weights.NAMED.items()}
    notes |= dict.fromkeys(weights.downloaded(), "")
    return [Offer(f"local/{name}", WINDOW, local=True, note=note) for name, note in notes.items()]
