"""Changing one setting in a config.toml, and leaving the rest of the file as its author wrote it."""

import os
from pathlib import Path
from typing import Any

from talos.core.errors import TalosError
from talos.documents.files import read_bytes, write_atomically
from talos.documents.text import BOM, encoding_of
from talos.settings.check import check_change
from talos.settings.files import MAX_BYTES, user_file
from talos.settings.values import Key, nest


def save_setting(key: str | Key, value: object, path: Path | None = None) -> bool:
    """Set a dotted key in the user's file, or in `path`; None removes it. Whether the file changed. Blocks."""
    import tomlkit

    path = path or user_file()
    names = tuple(key.split(".")) if isinstance(key, str) else key
    if value is not None:
        check_change(nest({names: value}), "Not saved")
    data = read_bytes(path, MAX_BYTES) if os.path.lexists(path) else b""
    codec = encoding_of(data, str(path))
    try:
        text = data.decode(codec)
        document = tomlkit.parse(text.removeprefix(BOM).replace("\r\n", "\n"))
        table: Any = document
        for name in names[:-1]:
            if value is not None and name not in table:
                table[name] = {}
            table = table.get(name, {})
        if value is None:
            table.pop(names[-1], None)
        else:
            table[names[-1]] = value
        saved = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n")
        changed = ((BOM if text.startswith(BOM) else "") + saved).encode(codec)
    except (tomlkit.exceptions.TOMLKitError, ValueError, TypeError, AttributeError) as error:
        raise TalosError(f"{path} cannot be changed: {error}. Edit it yourself.") from error
    if changed != data:
        write_atomically(path, changed, 0o600)
    return changed != data
