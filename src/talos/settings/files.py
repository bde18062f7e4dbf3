"""Reading the files that hold settings: a config.toml, and a project's .mcp.json."""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from talos.core.errors import TalosError
from talos.documents.text import read_decoded
from talos.settings import schema
from talos.settings.check import take_unknown, validate
from talos.settings.folders import folder, path_key
from talos.settings.values import Values, flatten

MAX_BYTES = 1_000_000
MAX_WARNINGS = 10
PROJECT_FILE = ".talos/config.toml"
MCP_FILE = ".mcp.json"

# tomllib's time grows with the square of a dotted key's length.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.){0,99}+"|'[^'\n]{0,99}+')[ \t]*+){50}""")


def user_file() -> Path:
    return folder("config") / "config.toml"


def read_config(path: Path) -> tuple[Values, list[str]]:
    """Its values, and a warning for each unknown key. A file that is not there has neither."""
    if not os.path.lexists(path):
        return {}, []
    import tomllib

    found = read_decoded(path, MAX_BYTES)
    text = found.text
    try:
        if _LONG_KEY.search(text):
            raise RecursionError
        table = msgspec.to_builtins(tomllib.loads(text))  # no setting is a date, so one is taken as text
        unknown = list(take_unknown(table))
        _validate_once(table, path, text)
        return flatten(table), found.doubts(str(path)) + [f"{path}: {sentence}" for sentence in unknown[:MAX_WARNINGS]]
    except ValueError as error:
        raise TalosError(f"{path} is not valid TOML: {error}. Correct it, or move it aside.") from None
    except RecursionError:
        raise TalosError(f"{path} is nested too deeply. Correct it, or move it aside.") from None


def _validate_once(table: dict[str, Any], path: Path, text: str) -> None:
    """pydantic takes a third of a launch to load, so a text that has passed this schema is not checked again."""
    digest = hashlib.sha256(Path(schema.__file__).read_bytes() + text.encode()).digest()
    mark = folder("cache") / "valid-settings" / path_key(path)
    with suppress(OSError):
        if mark.read_bytes() == digest:
            return
    validate(table, str(path))
    with suppress(OSError):
        mark.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        mark.parent.mkdir(exist_ok=True)
        mark.write_bytes(digest)


def read_mcp_file(path: Path) -> tuple[Values, list[str]]:
    """Other agents share this file, so a fault in it is a warning, and does not keep talos from starting."""
    if not os.path.lexists(path):
        return {}, []
    try:
        found = read_decoded(path, MAX_BYTES)
        match json.loads(found.text):
            case {"mcpServers": dict(servers)} if all(isinstance(server, dict) for server in servers.values()):
                return {("mcp", name): server for name, server in servers.items()}, found.doubts(str(path))
        fault = f'{path} should hold {{"mcpServers": {{"NAME": {{...}}}}}}.'
    except (ValueError, RecursionError) as error:
        fault = f"{path} is not valid JSON: {error}."
    except TalosError as error:
        fault = str(error)
    return {}, [f"{fault} Its servers are left out."]
