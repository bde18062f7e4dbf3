"""Lends the terminal to the user's own editor."""

import asyncio
import os
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path

from textual.app import App, SuspendNotSupported

from talos.core.errors import TalosError
from talos.documents.display import well_formed
from talos.documents.text import read_text


async def edit(app: App[None], text: str) -> str:
    """The agent goes on working meanwhile. Raises `TalosError` if the editor fails."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    try:
        with tempfile.TemporaryDirectory(prefix="talos-") as scratch:
            path = Path(scratch, "message.md")
            await asyncio.to_thread(path.write_text, well_formed(text), encoding="utf-8")
            if status := await _run(app, f"{editor} {shlex.quote(str(path))}"):
                outcome = "was not found" if status == 127 else f"ended with status {status}"
                raise TalosError(f'The editor "{editor}" {outcome}, so nothing changed. $VISUAL or $EDITOR names it.')
            return (await asyncio.to_thread(read_text, path)).rstrip("\n")
    except (OSError, SuspendNotSupported) as error:
        raise TalosError(f"The editor could not be opened: {error}") from None


async def _run(app: App[None], command: str) -> int:
    # A Ctrl+C that is meant for the editor reaches talos too.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        with app.batch_update(), app.suspend():
            return await asyncio.to_thread(subprocess.call, command, shell=True)
    finally:
        signal.signal(signal.SIGINT, before)
