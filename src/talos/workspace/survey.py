"""Where a project's secret files and repositories lie, ignored or not."""

import os
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from talos.workspace.masking import file_values
from talos.workspace.secrets import SUSPECT, has_secrets

MAX_FOLDERS = 20_000
SETTINGS = (".talos", ".mcp.json")
GUARDED = (".git", *SETTINGS)
"""Whoever writes to these can make git or talos run code."""
_FOREIGN = ("node_modules", "site-packages", "__pycache__")
_SETTLED_NS = 2_000_000_000


class _Listing(NamedTuple):
    changed: int
    folders: list[str]
    suspects: list[Path]
    guarded: list[Path]


class Survey:
    """Lists a folder again only when it has changed, so a refresh costs one `stat` a folder."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.secrets: dict[Path, set[str]] = {}
        """Each secret file, with the values to mask."""
        self.guarded: list[Path] = []
        self._listings: dict[str, _Listing] = {}
        self._read: dict[Path, tuple[bool, int]] = {}
        self._lock = threading.Lock()

    def refresh(self, *, deep: bool) -> None:
        """Without `deep` it looks only at the root and at the secret files that it knows."""
        with self._lock:
            waiting = deque([str(self.root)])
            listings = {} if deep else self._listings
            while waiting and (len(listings) < MAX_FOLDERS or not deep):
                folder = waiting.popleft()
                with suppress(OSError):
                    listings[folder] = self._list(folder)
                    waiting.extend(listings[folder].folders if deep else ())
            self._listings = listings
            self.guarded = [path for each in listings.values() for path in each.guarded]
            secrets = {}
            for path in (path for each in listings.values() for path in each.suspects):
                with suppress(OSError):
                    changed = path.stat().st_ctime_ns
                    if self._read.get(path) == (True, changed) and path in self.secrets:
                        secrets[path] = self.secrets[path]
                    elif self._read.get(path) != (False, changed) and has_secrets(path):
                        secrets[path] = file_values(path)
                    self._read[path] = path in secrets, _settled(changed)
            self.secrets = secrets

    def _list(self, folder: str) -> _Listing:
        changed = os.stat(folder).st_mtime_ns  # noqa: PTH116
        known = self._listings.get(folder)
        if known and known.changed == changed:
            return known
        listing = _Listing(_settled(changed), [], [], [])
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name in GUARDED:
                    listing.guarded.append(Path(entry.path))
                elif entry.is_dir(follow_symlinks=False):
                    if entry.name not in _FOREIGN:
                        listing.folders.append(entry.path)
                elif SUSPECT.fullmatch(entry.name):
                    listing.suspects.append(Path(entry.path))
        return listing


def _settled(changed: int) -> int:
    """File times are coarse: a second change within the same tick would leave a recent one as it is."""
    return changed if time.time_ns() - changed > _SETTLED_NS else -1
