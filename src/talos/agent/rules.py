"""Listing and removing what the user has allowed."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from talos.core.errors import TalosError
from talos.workspace import rules
from talos.workspace.rules import Rule

if TYPE_CHECKING:
    from talos.agent.session import Session


class Rules:
    def __init__(self, session: Session) -> None:
        self._session = session

    async def list(self) -> Sequence[Rule]:
        """Those of the project, and those of this chat."""
        return await asyncio.to_thread(rules.load, self._session.project.root, self._session.chat)

    async def remove(self, number: int) -> Rule:
        """They count from 1, as listed."""
        listed = await self.list()
        if not 1 <= number <= len(listed):
            raise TalosError(f"There is no rule {number}. `talos permissions list` shows those that there are.")
        rule = listed[number - 1]
        await asyncio.to_thread(rules.revise, self._session.project.root, lambda all: [r for r in all if r != rule])
        return rule
