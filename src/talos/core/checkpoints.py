"""The log's record of the project's files."""

from talos.core.messages import Frozen


class Checkpoint(Frozen, frozen=True, tag="checkpoint"):
    """The project's files at one moment. The model never reads it."""

    message: int
    """The user's message whose turn it belongs to."""
    tree: str
