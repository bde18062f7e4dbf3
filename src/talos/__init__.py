"""talos: a terminal coding agent that shows what the model reads. `Chat` is the Python API."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from talos.agent.chat import Chat
    from talos.context.strategies import Job, Outcome, Strategy
    from talos.core.errors import TalosError

__all__ = ["Chat", "Job", "Outcome", "Strategy", "TalosError"]

_HOMES = {"Chat": "talos.agent.chat", "TalosError": "talos.core.errors"}
_HOMES |= dict.fromkeys(("Job", "Outcome", "Strategy"), "talos.context.strategies")


def __getattr__(name: str) -> object:
    # Imported on first use, so that the first frame is painted before the agent is loaded.
    if name not in _HOMES:
        raise AttributeError(f"module 'talos' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_HOMES[name]), name)
