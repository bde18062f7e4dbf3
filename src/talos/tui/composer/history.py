"""What the user has sent before, to step through."""

from collections.abc import Iterable


class History:
    """Stored messages come from the chats, so deleting a chat removes them. Commands last only for this run."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        """Newest first."""
        self._recent: list[str] = []
        self._position = -1
        self._draft = ""

    @property
    def browsing(self) -> bool:
        return self._position >= 0

    def load(self, stored: Iterable[str]) -> None:
        self.texts = list(dict.fromkeys((*self._recent, *stored)))

    def add(self, text: str) -> None:
        if text.strip():
            self._recent.insert(0, text)
        self._position = -1

    def forget_recent(self) -> None:
        self._recent.clear()

    def step(self, by: int, current: str) -> str | None:
        """The text that is `by` steps older, or None at either end. Edits made on the way are kept."""
        position = self._position + by
        if not -1 <= position < len(self.texts):
            return None
        if self.browsing:
            self.texts[self._position] = current
        else:
            self._draft = current
        self._position = position
        return self.texts[position] if self.browsing else self._draft
