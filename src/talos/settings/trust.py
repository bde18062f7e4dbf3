"""Which of a project's settings wait for the user's trust, and the record of that trust."""

import hashlib
import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

from talos.core.errors import TalosError
from talos.core.tools import Permission
from talos.documents.files import write_atomically
from talos.settings.folders import folder, path_key
from talos.settings.schema import STRATEGIES, Settings
from talos.settings.values import Key, Values

_BY_WIDTH = get_args(Permission)


def is_harmless(key: Key, value: Any, permission: str = "read-only", providers: Collection[str] = ()) -> bool:
    """Whether it can neither run code, redirect requests nor widen the permission. What is not listed here can.

    `permission` and `providers` are those that the user has without the project.
    """
    match key:
        case ("mcp", _):
            return False
        case _ if value == {}:
            return True
        case ("permission",):
            return _BY_WIDTH.index(value) <= _BY_WIDTH.index(permission)
        case ("providers" | "personas", _, "context", name):
            return is_harmless(("context", name), value, permission, providers)
        case ("model",) | ("personas", _, "model") | ("context", "summary_model"):
            provider = value.partition("/")[0]
            return provider in providers and provider != "local"  # a local model is a file to fetch and load
        case ("context", "strategy"):
            return value in STRATEGIES
        case (
            ("effort" | "persona" | "theme" | "notify",)
            | ("context", _)
            | ("personas", _, _)
            | ("providers", _, "window")
        ):
            return True
    return False


def digest(values: Values) -> str:
    """Stands for each setting that could need trust, so that a change to one of those asks again."""
    risky = sorted((key, value) for key, value in values.items() if not is_harmless(key, value))
    return hashlib.sha256(json.dumps(risky, sort_keys=True).encode()).hexdigest()


def is_trusted(root: Path, digest: str) -> bool:
    with suppress(OSError):
        return _record(root).read_bytes() == digest.encode()
    return False


def trust(root: Path, settings: Settings) -> None:
    """Trust the project's settings as they were when `settings` was loaded, which is what the user has seen."""
    write_atomically(_record(root), settings.trust_digest.encode(), 0o600)


def distrust(root: Path) -> None:
    try:
        _record(root).unlink(missing_ok=True)
    except OSError as error:
        raise TalosError(f"{_record(root)} cannot be removed: {error.strerror}. Remove it yourself.") from error


def _record(root: Path) -> Path:
    return folder("data") / "trust" / path_key(root)
