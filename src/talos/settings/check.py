"""Checking what people write in settings, with messages that name the key and the way out."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from itertools import chain
from typing import Any, get_args, get_origin

from talos.core.errors import TalosError
from talos.settings.schema import (
    MODEL_PATTERN,
    STRATEGIES,
    URL_PATTERN,
    WORDS_PATTERN,
    ContextSettings,
    ProviderSettings,
    Settings,
)
from talos.settings.values import Key, dotted, spell

SHAPES = {
    MODEL_PATTERN: "PROVIDER/NAME, such as ollama/qwen3",
    URL_PATTERN: "an address that starts with http:// or https://",
    WORDS_PATTERN: "some text",
}
_PLAIN_WORDS = {"an object": "a table", "a valid array": "a list in [ ]", "a valid ": "a ", "a integer": "an integer"}
_SHOWN = 5


def validate(table: Mapping[str, Any], origin: str) -> None:
    """Raises `TalosError` for a value of the wrong type or out of bounds."""
    from pydantic import TypeAdapter, ValidationError

    try:
        # Strict JSON takes tables for dataclasses and lists for tuples, but not "5" for 5 or 1 for true.
        TypeAdapter(Settings).validate_json(json.dumps(table), strict=True)
    except ValidationError as error:
        faults = [_fault(each) for each in error.errors()[:_SHOWN]]
        raise TalosError(f"{origin}: {'; '.join(faults)}. Correct or remove it.") from None


def check_change(table: dict[str, Any], origin: str) -> None:
    """As `validate`, for a change that is asked for now, where an unknown key is an error too."""
    if unknown := list(take_unknown(table)):
        raise TalosError(unknown[0])
    validate(table, origin)


def _fault(error: Mapping[str, Any]) -> str:
    key = dotted(tuple(map(str, error["loc"])))
    if error["type"] == "json_invalid":
        return "a value is nested too deeply"
    if error["type"] == "missing":
        return f"{key} is missing"
    wanted = error["msg"].partition(" should ")[2] or error["msg"]
    if error["type"] == "string_pattern_mismatch":
        wanted = f"be {SHAPES[error['ctx']['pattern']]}"
    for word, plain in _PLAIN_WORDS.items():
        wanted = wanted.replace(word, plain)
    return f"{key} is {spell(error['input'])[:80]}, but should {wanted}"


def settable(shape: Any) -> dict[str, Any]:
    """The keys that a file may set in a table of that dataclass, with their types."""
    return {each.name: each.type for each in fields(shape) if "description" in each.metadata}


def take_unknown(table: object, shape: Any = Settings, prefix: Key = ()) -> Iterator[str]:
    """Removes each key that is no setting, and yields a sentence about it. Keys and choices may be in any case."""
    if not isinstance(table, dict):
        return
    if get_origin(shape) is Mapping:
        for name, value in table.items():
            yield from take_unknown(value, get_args(shape)[1], (*prefix, name))
    elif record := next(filter(is_dataclass, (shape, *get_args(shape))), None):
        known = settable(record)
        for name in list(table):
            if name.lower() in known and name.lower() not in table:
                table[name.lower()] = table.pop(name)
                name = name.lower()
            if name in known:
                if isinstance(table[name], str) and table[name].lower() in _choices(name, known[name]):
                    table[name] = table[name].lower()
                yield from take_unknown(table[name], known[name], (*prefix, name))
            else:
                del table[name]
                yield f"{dotted((*prefix, name))} is not a setting.{_hint(name, known)}"


def _choices(name: str, shape: Any) -> tuple[Any, ...]:
    return (
        STRATEGIES if name == "strategy" else (*get_args(shape), *chain.from_iterable(map(get_args, get_args(shape))))
    )


def _hint(name: str, known: Mapping[str, Any]) -> str:
    homes = {"at the top, above any table": Settings, "in [context]": ContextSettings}
    for place, shape in (homes | {"in [providers.NAME]": ProviderSettings}).items():
        if name in settable(shape) and name != "context":
            return f" It belongs {place}."
    if name.lower().replace("-", "_") in ("api_key", "key", "token"):
        return " Keys are kept out of settings: use `talos key`, or name a variable in key_variable."
    return did_you_mean(name, list(known))


def did_you_mean(word: str, choices: list[str]) -> str:
    """A sentence to add to a message, with its leading blank, or nothing."""
    from difflib import get_close_matches

    close = get_close_matches(word[:100].lower(), choices, n=1)
    return f" Did you mean {close[0]}?" if close else ""
