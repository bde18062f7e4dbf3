"""What `/copy` copies."""

import re

from talos.core.errors import TalosError
from talos.documents.display import safe
from talos.tui.transcript.blocks import Reply
from talos.tui.transcript.pages import Pages
from talos.tui.transcript.view import Transcript
from talos.tui.transcript.viewport import Block

_CODE = re.compile(r"code\s*([1-9]\d{0,5})?", re.IGNORECASE)


async def text_to_copy(transcript: Transcript, pages: Pages, argument: str) -> str:
    """The selection, the picked block or the last reply. "code N" is that block of code in it, by default the last."""
    code = _CODE.fullmatch(argument.strip())
    if argument.strip() and not code:
        raise TalosError("/copy copies the last reply, /copy code its last code block, and /copy code 2 its second.")
    if transcript.selection and not code:
        return transcript.selection.text(transcript.view)

    def suitable(block: Block) -> Block | None:
        return block if isinstance(block, Reply) and (not code or block.fences()) else None

    block = transcript.picked or await pages.find(suitable, None, -1)
    fences = list(block.fences().values()) if block else []
    if not block or (code and not fences):
        raise TalosError(f"There is no {'code block' if code else 'reply'} to copy.")
    if not code:
        return safe(block.text)
    number = int(code[1] or len(fences))
    if number > len(fences):
        raise TalosError(f"That reply has no code block {number}. Its last is number {len(fences)}.")
    return safe(fences[number - 1])
