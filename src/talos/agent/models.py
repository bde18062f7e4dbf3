"""Finding and setting up models, for the picker and the set-up screen. `Chat.set_model` does the switching."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from talos.providers import setup
from talos.providers.embedded.weights import DEFAULT
from talos.providers.offers import Offer, all_offers
from talos.providers.setup import Connected, Download, KeyedProvider
from talos.settings.save import save_setting

if TYPE_CHECKING:
    from talos.agent.session import Session

__all__ = ["Connected", "Download", "KeyedProvider", "Models", "Offer"]


class Models:
    embedded = f"local/{DEFAULT}"

    def __init__(self, session: "Session") -> None:
        self._session = session

    @property
    def efforts(self) -> tuple[str, ...]:
        """Those that the chat's model takes, as far as its server says."""
        return self._session.link.provider.efforts if self._session.link else ()

    async def offers(self) -> list[Offer]:
        """Asks every provider that has a key or is running, which can take some seconds."""
        offers, info = await all_offers(self._session.settings), self._session.info
        if info.name and all(offer.name != info.name for offer in offers):
            offers.insert(0, Offer(info.name, info.window, local=info.source == "engine"))
        return offers

    async def keyed(self) -> list[KeyedProvider]:
        return await asyncio.to_thread(setup.keyed_providers, self._session.settings)

    async def save_key(self, provider: str, key: str) -> Connected:
        return await setup.connect_key(self._session.settings, provider, key)

    async def try_address(self, url: str, key: str = "") -> Connected:
        connected = await setup.connect_address(self._session.settings, url, key)
        await self._session.reload()
        return connected

    async def pending_download(self, model: str) -> Download | None:
        return await setup.pending_download(self._session.settings, model)

    async def download(self, model: str, progress: Callable[[int, int], None]) -> None:
        """`progress` is given the bytes so far and in all. Cancelling keeps what has arrived."""
        await setup.download(self._session.settings, model, progress)

    async def remember(self, model: str) -> None:
        """Make it the default for new chats."""
        await asyncio.to_thread(save_setting, "model", model)
