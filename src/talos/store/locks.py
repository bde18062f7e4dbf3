"""The lock by which one turn or undo at a time works on a chat, whichever processes have it open."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from talos.core.errors import TalosError
from talos.documents.locks import exclusive


@contextmanager
def turn_lock(store: Path, chat: int, busy: str) -> Iterator[None]:
    """Raises `TalosError` with the text `busy` if it is held, by this process too."""
    folder = store.with_name("turns")
    with ExitStack() as held:
        try:
            held.enter_context(exclusive(folder / str(chat), wait=False))
        except BlockingIOError:
            raise TalosError(busy) from None
        except OSError as error:
            raise TalosError(f"Could not use {folder}: {error.strerror}. Check its disk and rights.") from None
        yield
