"""How a server is reached, as `.mcp.json` or the settings give it."""

import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from talos.core.errors import ToolError
from talos.core.messages import Frozen

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


class ServerConfig(Frozen, frozen=True):
    """Keys that only other agents know are ignored, since they share the file."""

    type: Literal["stdio", "http", "streamable-http", "sse"] | None = None
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = msgspec.field(default_factory=dict)
    cwd: str = "."
    url: str = ""
    headers: dict[str, str] = msgspec.field(default_factory=dict)
    start_timeout: Annotated[float, Meta(gt=0)] = 30
    call_timeout: Annotated[float, Meta(gt=0)] = 300


def is_enabled(given: Mapping[str, Any]) -> bool:
    return given.get("enabled") is not False and given.get("disabled") is not True


def read_config(name: str, given: Mapping[str, Any]) -> ServerConfig:
    """With each `${VARIABLE}` and `${VARIABLE:-default}` filled in from the environment."""
    try:
        config = msgspec.convert(_filled(given), ServerConfig, strict=False)
        if bool(config.command) == bool(config.url):
            raise ValueError("give either `command` or `url`")
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        cause = str(error).replace("`$.", "`")
        raise ToolError(f"MCP server {name} is set up wrongly: {cause}. Fix it in .mcp.json or config.toml.") from error
    return config


def _filled(value: Any) -> Any:
    match value:
        case str():
            return _VARIABLE.sub(_variable, value)
        case bool():
            return str(value).lower()
        case int() | float():  # a port is as often written without quotes
            return str(value)
        case Mapping():
            return {key: _filled(each) for key, each in value.items()}
        case list() | tuple():
            return [_filled(each) for each in value]
    return value


def _variable(match: re.Match[str]) -> str:
    name, default = match.groups()
    if default is None and name not in os.environ:
        raise ValueError(f"it needs the variable {name}, which is not set")
    return os.environ.get(name) or default or ""
