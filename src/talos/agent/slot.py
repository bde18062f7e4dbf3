"""On a server that works on one request at a time, the user's message goes before a summary."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


class Slot:
    def __init__(self) -> None:
        self._free = asyncio.Event()
        self._free.set()
        self._guests: set[asyncio.Future[Any]] = set()

    @property
    def taken(self) -> bool:
        return not self._free.is_set()

    @contextmanager
    def held(self, by_turn: bool = True) -> Iterator[None]:
        """A turn holds the slot while it runs, and lends it while it must wait for a summary."""
        before = self.taken
        self._set(by_turn)
        try:
            yield
        finally:
            self._set(before)

    async def borrow(self, work: Callable[[], Awaitable[T]], waiting: Callable[[], None]) -> T:
        """Do `work` when no turn holds the slot, and start it again if one takes the slot meanwhile."""
        while True:
            while self.taken:
                waiting()
                await self._free.wait()
            guest = asyncio.ensure_future(work())
            self._guests.add(guest)
            try:
                return await guest
            except asyncio.CancelledError:
                if (task := asyncio.current_task()) and task.cancelling():
                    raise
            finally:
                self._guests.discard(guest)

    def _set(self, taken: bool) -> None:
        if taken:
            self._free.clear()
            for guest in self._guests:
                guest.cancel()
        else:
            self._free.set()
