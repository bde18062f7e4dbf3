"""A layer of settings as a flat table, in which each value is merged, trusted and shown by itself."""

import json
from collections.abc import Mapping
from typing import Any

Key = tuple[str, ...]
Values = dict[Key, Any]


def flatten(table: Mapping[str, Any], prefix: Key = ()) -> Values:
    """An MCP server stays one value, so that no layer adds arguments to another layer's command."""
    values: Values = {}
    for name, value in table.items():
        if isinstance(value, Mapping) and value and prefix != ("mcp",):
            values |= flatten(value, (*prefix, name))
        else:
            values[(*prefix, name)] = value
    return values


def nest(values: Values) -> dict[str, Any]:
    top: dict[str, Any] = {}
    for key, value in values.items():
        table = top
        for name in key[:-1]:
            table = table.setdefault(name, {})
        if value == {}:
            table.setdefault(key[-1], {})
        else:
            table[key[-1]] = value
    return top


def dotted(key: Key) -> str:
    return ".".join(key)


def spell(value: object) -> str:
    """A value on one line, much as TOML writes it."""
    return json.dumps(value, ensure_ascii=False)
