"""The draft on disk, so that a crash or a closed terminal does not take it. Everything here blocks."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from talos.documents.files import write_atomically
from talos.settings.folders import folder


class Draft(NamedTuple):
    text: str
    files: list[str]


class DraftFile:
    """Each running talos has its own, so two in one folder do not overwrite each other."""

    def __init__(self, working_folder: Path) -> None:
        self._prefix = hashlib.sha256(os.fsencode(working_folder)).hexdigest()[:16]
        self._path = folder("data") / "drafts" / f"{self._prefix}-{os.getpid()}.json"

    def save(self, draft: Draft) -> None:
        if draft.text or draft.files:
            write_atomically(self._path, json.dumps(draft).encode(), 0o600)
        else:
            with suppress(OSError):
                self._path.unlink()

    def recover(self) -> Draft | None:
        """Take over a draft that an ended talos left in this folder. Any others wait for the next start."""
        for path in self._path.parent.glob(f"{self._prefix}-*.json"):
            with suppress(OSError, ValueError, OverflowError):
                if path == self._path or not _running(int(path.stem.rpartition("-")[2])):
                    match json.loads(path.replace(self._path).read_bytes()):
                        case [str(text), list(files)]:
                            return Draft(text, list(map(str, files)))
        return None


def _running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:  # gone, or its number is now another user's
        return False
    return True
