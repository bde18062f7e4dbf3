"""Facts to keep: the user's, sent word for word, and never part of a summary."""

from collections.abc import Iterator
from typing import Any

from talos.agent.ledger import rewritten
from talos.agent.session import Session
from talos.context.assemble import Prompt
from talos.context.estimate import estimate
from talos.core.entries import Notice, Payload
from talos.core.errors import TalosError
from talos.documents.display import well_formed


class Facts:
    """Numbered from 1."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def __iter__(self) -> Iterator[str]:
        return iter(self._session.prompt.facts)

    def __len__(self) -> int:
        return len(self._session.prompt.facts)

    async def add(self, text: str) -> int:
        """Its number. Once the provider may have cached the prompt, it rides on the next message."""

        def entries(prompt: Prompt) -> list[Payload]:
            if text in prompt.facts:
                raise TalosError(f"That is already fact {prompt.facts.index(text) + 1}.")
            self._check_room((*prompt.facts, text))
            if prompt.history:
                return [Notice("fact", text)]
            return [rewritten(prompt, cause="facts", facts=(*prompt.facts, text))]

        text = _cleaned(text)
        entries(self._session.prompt)  # a refusal must not leave an empty chat behind
        await self._session.ledger.append(entries)
        return len(self)

    async def edit(self, number: int, text: str) -> None:
        await self._replace(number, (_cleaned(text),))

    async def remove(self, number: int) -> None:
        await self._replace(number, ())

    async def _replace(self, number: int, new: tuple[str, ...]) -> None:
        seen = self._session.prompt.facts
        if not 1 <= number <= len(seen):
            known = f"They are numbered 1 to {len(seen)}." if seen else "This chat has none."
            raise TalosError(f"There is no fact {number}. {known}")
        old = seen[number - 1]

        def change(prompt: Prompt) -> dict[str, Any]:
            if old not in prompt.facts:
                raise TalosError(f"Fact {number} has just been changed elsewhere. Look at the facts, and try again.")
            place = prompt.facts.index(old)
            facts = tuple(dict.fromkeys((*prompt.facts[:place], *new, *prompt.facts[place + 1 :])))
            if new and len(new[0]) > len(old):
                self._check_room(facts)
            return {"facts": facts}

        if new != (old,):
            await self._session.rewrite("facts", change)

    def _check_room(self, facts: tuple[str, ...]) -> None:
        limit = self._session.budget.facts
        text = "\n".join(facts)
        if len(text) > limit * 20 or estimate(text) > limit:
            raise TalosError(
                f"The facts would pass {limit:,} tokens, the limit for this window; they are sent with every request. "
                "Shorten or remove one, or put long text in the Library."
            )


def _cleaned(text: str) -> str:
    if not text.strip():
        raise TalosError("A fact needs some text.")
    return well_formed(text).strip()
