"""The user's words and files as a message, or the reason why they cannot be sent."""

from collections.abc import Sequence
from pathlib import Path

from talos.agent.attachments import Attachments
from talos.agent.session import Session
from talos.core.errors import TalosError
from talos.core.messages import Attachment, Message, Text, says
from talos.documents.display import well_formed

Attachable = Attachment | str | Path


async def compose(session: Session, files: Attachments, text: str, attachments: Sequence[Attachable]) -> Message:
    if not text.strip() and not attachments:
        raise TalosError("The message is empty.")
    name, room = session.model.name, session.room
    if room < 50:
        raise TalosError(
            f"A window of {session.info.window:,} tokens leaves no room for a message beside the preamble "
            f"({session.reading.measure.preamble:,}), the facts and the reply. "
            f"Give {name} a larger one, or shorten those."
        )
    if len(text) > room * 20 or session.estimate(Text(text)) > room:
        raise TalosError(
            f"The message is too long: {len(text):,} characters, where the window of {name} has room for "
            f"{room:,} tokens. Shorten it, or save it as a file that the model can read in parts or in the Library."
        )
    text = well_formed(text)
    words = says("user", text).parts if text.strip() else ()
    return Message("user", (*await files.gather(text, attachments), *words))
