"""The clipboard: this machine's, tmux's, or the terminal's at the other end of SSH."""

import asyncio
import base64
import os
import shutil
import subprocess
from collections.abc import Callable
from io import BytesIO
from pathlib import Path

from talos.core.errors import TalosError
from talos.documents.display import well_formed
from talos.documents.files import write_atomically
from talos.settings.folders import folder
from talos.tools.wording import counted

# Each with the variable without which it has no desktop to talk to.
PROGRAMS = (
    ("HOME", "pbcopy"),
    ("WAYLAND_DISPLAY", "wl-copy"),
    ("DISPLAY", "xclip -selection clipboard"),
    ("DISPLAY", "xsel --clipboard --input"),
)
TERMINAL_LIMIT = 74_000
"""In bytes. Terminals drop a longer clipboard code without a word."""


async def copy(text: str, write: Callable[[str], None]) -> str:
    """Returns what to tell the user. It says "Copied" only where a program confirmed it, which no terminal does."""
    data = well_formed(text).encode()
    lines = len(text.splitlines())
    amount = counted(lines, "line") if lines > 1 else counted(len(text), "character")
    if not (os.environ.get("SSH_CONNECTION") or os.environ.get("SSH_TTY")):
        for variable, command in PROGRAMS:
            if variable in os.environ and await asyncio.to_thread(_feed, command, data):
                return f"Copied {amount}"
    if "TMUX" in os.environ and await asyncio.to_thread(_feed, "tmux load-buffer -w -", data):
        return f"Put {amount} in tmux's buffer, and offered it to the terminal"
    if len(data) > TERMINAL_LIMIT:
        raise TalosError(
            f"Nothing was copied: a terminal's clipboard takes {TERMINAL_LIMIT:,} bytes, and this is {len(data):,}. "
            "Select less, or use /export."
        )
    write(f"\x1b]52;c;{base64.b64encode(data).decode()}\x07")
    return f"Asked the terminal to copy {amount}; not all of them do"


def save_image() -> Path:
    """Write the clipboard's image to a file, which the next one replaces. Blocks."""
    from PIL import Image, ImageGrab

    try:
        image = ImageGrab.grabclipboard()
    except (NotImplementedError, OSError):
        raise TalosError(
            "The clipboard cannot be read here: on Linux that takes a desktop with wl-paste or xclip. "
            "Save the image, and attach the file with @."
        ) from None
    if not isinstance(image, Image.Image):
        raise TalosError("The clipboard holds no image. To paste text, use your terminal's own key.")
    image.save(png := BytesIO(), "PNG")
    write_atomically(path := folder("cache") / "clipboard.png", png.getvalue(), 0o600)
    return path


def _feed(command: str, data: bytes) -> bool:
    program, *arguments = command.split()
    if not (path := shutil.which(program)):
        return False
    try:
        # xclip and wl-copy stay behind to serve the clipboard, so a pipe from them would never close.
        quiet = subprocess.DEVNULL
        return not subprocess.run([path, *arguments], input=data, stdout=quiet, stderr=quiet, timeout=3).returncode
    except (OSError, subprocess.TimeoutExpired):
        return False
