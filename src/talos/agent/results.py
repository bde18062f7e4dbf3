"""A tool's output as the model gets it: secrets masked, cut to the cap, and the whole kept for recall."""

from __future__ import annotations

import asyncio
from collections.abc import Collection
from typing import TYPE_CHECKING

from msgspec.structs import replace

from talos.core.messages import ToolCall, ToolResult
from talos.core.tools import Output
from talos.documents.display import well_formed
from talos.store import log
from talos.tools.capture import piecewise
from talos.workspace.masking import mask, mask_shapes

if TYPE_CHECKING:
    from talos.agent.session import Session

MAX_DETAIL = 100_000
_QUICK = 50_000
_NOTE_ROOM = 100


async def result(session: Session, call: ToolCall, output: Output, secrets: Collection[str]) -> ToolResult:
    def clean(text: str) -> str:
        text = mask(text, secrets)
        # Only in a command's output: a file that the model edits must read as it is, test keys and all.
        return piecewise(lambda piece: well_formed(mask_shapes(piece) if is_command else piece), text)

    def cleaned() -> tuple[str, str]:
        detail = clean(output.trace.detail)
        return clean(output.text), detail if len(detail) <= MAX_DETAIL else f"{detail[:MAX_DETAIL]}\n[cut here]\n"

    is_command = output.trace.kind == "command"
    text, detail = (
        cleaned() if len(output.text) + len(output.trace.detail) < _QUICK else await asyncio.to_thread(cleaned)
    )
    blob, cap = None, session.budget.output
    if len(text) > cap:
        blob = await session.db.run(log.put_blob, await session.ledger.create(), text)
        text = capped(text, cap, blob)
    trace = replace(output.trace, subject=clean(output.trace.subject), detail=detail)
    return ToolResult(call.id, call.name, text, output.error, output.image, trace, blob)


def capped(text: str, cap: int, blob: str) -> str:
    """The start and the end, in whole lines where that loses little. The end gets more: errors come last."""
    room = max(cap - _NOTE_ROOM, 2)
    head, tail = room * 2 // 5, len(text) - room * 3 // 5
    head = text.rfind("\n", head * 3 // 4, head) + 1 or head
    tail = text.find("\n", tail, tail + room // 8) + 1 or tail
    way = f'recall(id="{blob[:12]}", offset={head})'
    return f"{text[:head]}\n[{tail - head:,} characters left out: {way}]\n{text[tail:]}"
