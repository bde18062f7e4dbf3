"""What is known of one model: from the settings, its server, the catalogue, and overflows."""

import asyncio
import time

from msgspec.structs import replace

from talos.core.messages import Frozen, Usage
from talos.core.providers import ModelInfo
from talos.providers import catalogue, remembered
from talos.providers.endpoint import Endpoint, Traits

HOSTED_GUESS, OWN_GUESS = 128_000, 32_768
WEEK = 7 * 24 * 3600
CACHE_LIFE = {"anthropic": 300, "openai": 1800}


class Record(Frozen, frozen=True):
    traits: Traits = Traits()
    asked: float = 0
    """When the server was last asked."""
    claimed: int = 0
    learned: int = 0
    """The window that an overflow revealed. It holds for a week, and only while `claimed` is still the claim."""
    learned_at: float = 0


class Profile:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._name = f"{endpoint.address} {endpoint.name}"
        self._record = Record()
        self._listed = catalogue.Listed()
        self._looking: asyncio.Task[None] | None = None
        self.info = self._resolve()

    @property
    def traits(self) -> Traits:
        return self._record.traits

    @property
    def fresh(self) -> bool:
        """Whether its server need not be asked. The user's own may have been restarted with other limits."""
        own = self._endpoint.loopback or self._endpoint.own or self.traits.runtime
        return not own and time.time() - self._record.asked < WEEK

    async def load(self) -> None:
        if not self._looking:
            self._looking = asyncio.create_task(self._look_up())
            recalled = await asyncio.to_thread(remembered.recall, self._name, Record)
            self._record = recalled or self._record
            self.info = self._resolve()

    async def settle(self) -> None:
        """Wait for the catalogue, if nothing else gives the window."""
        if self._looking and not (self._endpoint.settings.window or self.traits.window):
            await asyncio.shield(self._looking)

    async def told(self, traits: Traits) -> None:
        if traits != self.traits or not (self._endpoint.loopback or self.fresh):
            await self._keep(replace(self._record, traits=traits, asked=time.time()))

    async def learn(self, window: int) -> None:
        await self.load()
        await self._keep(replace(self._record, claimed=self._claim().window, learned=window, learned_at=time.time()))

    async def price(self, usage: Usage) -> float | None:
        if usage.cost is not None:
            return usage.cost
        if usage.input is None or self.info.source == "engine":
            return None
        await self.load()
        assert self._looking
        await asyncio.shield(self._looking)
        rates = self._listed.rates_at()
        return rates.cost(usage) if rates else None

    async def close(self) -> None:
        if self._looking:
            self._looking.cancel()
            await asyncio.wait([self._looking])

    async def _look_up(self) -> None:
        [self._listed] = await catalogue.look_up([self._endpoint])
        self.info = self._resolve()

    async def _keep(self, record: Record) -> None:
        self._record = record
        self.info = self._resolve()
        await asyncio.to_thread(remembered.keep, self._name, record)

    def _resolve(self) -> ModelInfo:
        info, record = self._claim(), self._record
        if record.claimed == info.window and time.time() - record.learned_at < WEEK:
            return replace(info, window=record.learned, window_source="overflow")
        return info

    def _claim(self) -> ModelInfo:
        endpoint, traits = self._endpoint, self.traits
        own = endpoint.own or bool(traits.runtime)
        info = ModelInfo(
            endpoint.name,
            OWN_GUESS if own else HOSTED_GUESS,
            "guess",
            max_output=traits.max_output,
            vision=traits.vision,
            slots=endpoint.settings.slots or traits.slots,
            source="engine" if own else "provider",
            cache_life=None if own else CACHE_LIFE.get(endpoint.protocol),
        )
        if wanted := endpoint.settings.window:
            if traits.trained and wanted > traits.trained:
                return replace(info, window=traits.trained, window_source="server")
            return replace(info, window=wanted, window_source="settings")
        if traits.window:
            return replace(info, window=traits.window, window_source="server")
        if self._listed.window and not own:
            return replace(info, window=self._listed.window, window_source="catalogue")
        return info
