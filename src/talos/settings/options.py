"""The settings that a flag, a variable or an argument of `Chat.open` can give."""

import re
from collections.abc import Callable
from typing import Any, get_args

from talos.core.errors import TalosError
from talos.core.tools import Permission
from talos.settings.check import SHAPES
from talos.settings.schema import MAX_NUMBER, MIN_WINDOW, MODEL_PATTERN, URL_PATTERN


class UsageError(TalosError):
    """Flags, variables or arguments that cannot be used as they were given."""


def _shaped(pattern: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if not re.match(pattern, text) or not text.isprintable():
            raise ValueError(SHAPES[pattern])
        return text

    return parse


def _window(text: str) -> int:
    match = re.fullmatch(r"([0-9][0-9_,]{0,11})([km]?)", text.lower())
    tokens = int(re.sub("[_,]", "", match[1])) * {"": 1, "k": 1_000, "m": 1_000_000}[match[2]] if match else 0
    if not MIN_WINDOW <= tokens <= MAX_NUMBER:
        raise ValueError(f"a number of tokens from {MIN_WINDOW:,} to {MAX_NUMBER:,}, such as 32768 or 200k")
    return tokens


def _permission(text: str) -> str:
    if text.lower() not in get_args(Permission):
        raise ValueError(f"one of {', '.join(get_args(Permission))}")
    return text.lower()


def _name(text: str) -> str:
    if not text.isprintable():
        raise ValueError("a name")
    return text


OPTIONS: dict[str, Callable[[str], Any]] = {
    "model": _shaped(MODEL_PATTERN),
    "base_url": _shaped(URL_PATTERN),
    "window": _window,
    "permission": _permission,
    "persona": _name,
    "effort": _name,
}
"""Each raises `ValueError` with what the text should have been."""
