"""What was learned of models, kept in the cache folder. Losing it costs only time, so no failure here is an error."""

import contextlib
import hashlib
from pathlib import Path
from typing import TypeVar

import msgspec

from talos.core.errors import TalosError
from talos.documents.files import write_atomically
from talos.settings.folders import folder

T = TypeVar("T")


def recall(name: str, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(_path(name).read_bytes(), type=shape)
    except (OSError, ValueError, msgspec.DecodeError):
        return None


def keep(name: str, value: object) -> None:
    with contextlib.suppress(OSError, TalosError):
        _path(name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(_path(name), msgspec.json.encode(value))


def _path(name: str) -> Path:
    return folder("cache") / "models" / f"{hashlib.sha256(name.encode()).hexdigest()[:24]}.json"
