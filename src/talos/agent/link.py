"""One model as the agent uses it: its budget, and a request from start to receipt."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing

from msgspec.structs import replace

from talos.core.errors import ProviderError, WindowOverflow
from talos.core.events import Event
from talos.core.messages import Receipt
from talos.core.providers import ModelInfo, Reply, Request
from talos.providers.connect import open_provider
from talos.settings.schema import Settings


class Link:
    def __init__(self, settings: Settings, name: str) -> None:
        self.name = name
        self.provider = open_provider(settings, name)
        self._ceiling: int | None = None
        self._requests = 0
        self._idle = asyncio.Event()
        self._idle.set()

    @property
    def info(self) -> ModelInfo:
        info = self.provider.info
        if self._ceiling and self._ceiling < info.window:
            return replace(info, window=self._ceiling, window_source="overflow")
        return info

    async def complete(self, request: Request, listener: Callable[[Event], None]) -> tuple[Reply, Receipt]:
        self._requests += 1
        self._idle.clear()
        try:
            reply = None
            async with aclosing(self.provider.stream(request)) as pieces:
                async for piece in pieces:
                    if isinstance(piece, Reply):
                        reply = piece
                    else:
                        listener(piece)
            if reply is None:
                raise ProviderError(f"{self.name} ended its stream without a reply. Try again.")
            cost = reply.usage.cost if reply.usage.cost is not None else await self.provider.price(reply.usage)
            return reply, Receipt(self.name, reply.usage, cost, request.purpose, self.info.source)
        finally:
            self._requests -= 1
            if not self._requests:
                self._idle.set()

    async def learn(self, overflow: WindowOverflow, sent: int) -> None:
        """Correct the window after a request of about `sent` tokens, reply included, was refused."""
        if overflow.window:
            await self.provider.learn_window(overflow.window)
        else:
            # Only a guess, so it is not remembered beyond this run.
            self._ceiling = max(2_048, min(sent, self.info.window) * 2 // 3)

    async def close(self) -> None:
        """Lets a request that is under way finish first."""
        await self._idle.wait()
        await self.provider.close()
