"""The log's record of changes to files."""

from typing import Literal

from talos.core.messages import Frozen


class Change(Frozen, frozen=True, array_like=True):
    """One file's two states. A state is git's mode and hash of the content, "100644 3b18e5...", or "" for no file."""

    path: str
    """Relative to the root, or absolute outside it. Quoted as in a URL, since a name can be any bytes."""
    before: str
    after: str


class Checkpoint(Frozen, frozen=True, tag="checkpoint"):
    """What one action did to files. The model never reads it."""

    message: int
    """The user's message whose turn it belongs to, or to before which it rewound."""
    tree: str = ""
    """The whole project as a command began. The command's changes follow in a checkpoint of their own."""
    changes: tuple[Change, ...] = ()
    by: Literal["tool", "command", "unknown", "uncovered", "undo", "redo"] = "tool"
    """It is "unknown" where talos was killed during a command or a write, so that the changes may be the user's,
    and "uncovered" where a command's changes could not be recorded."""
    process: int = 0
    """On one that opens a command (with `tree`) or a write (with an empty change), the talos that does it."""
    head: int = 0
    """Where the chat ended before an undo rewound it."""
