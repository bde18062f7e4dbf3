"""Merging the layers: defaults < user < project < environment < flags."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from talos.documents.display import visible
from talos.settings import trust
from talos.settings.check import check_change, did_you_mean
from talos.settings.files import MCP_FILE, PROJECT_FILE, read_config, read_mcp_file, user_file
from talos.settings.options import OPTIONS, UsageError
from talos.settings.schema import Settings
from talos.settings.values import Key, Values, dotted, flatten, nest, spell

MODEL, PERSONA, PERMISSION = ("model",), ("persona",), ("permission",)
THRESHOLDS = ("threshold_ratio", "threshold_tokens")


class Layer(NamedTuple):
    origin: str
    values: Values


def load_settings(root: Path, flags: Mapping[str, Any]) -> Settings:
    """`flags` may hold each of `OPTIONS`, where None is "not given", and what was chosen in a running chat.

    That beats every layer: "context" (a table), "chat_model", and "chat_persona" and "chat_effort", where "" is none.
    An address or a window stays with the provider of the starting model, so that no other's key is sent there.
    """
    user, warnings = read_config(user_file())
    below = [Layer(str(user_file()), user)]
    if root in (Path.home().resolve(), Path(root.anchor)):
        below.insert(0, Layer("default in this folder", {PERMISSION: "ask"}))
    above = _option_layers(lambda name: f"TALOS_{name.upper()}", lambda name: os.environ.get(f"TALOS_{name.upper()}"))
    above += _option_layers(lambda name: f"--{name.replace('_', '-')}", flags.get)

    project = _project_layers(root, warnings)
    digest = trust.digest(_merge(project))
    waiting = _waiting(project, below, above)
    if waiting and trust.is_trusted(root, digest):
        waiting = {}
    if waiting:
        names = ", ".join(map(dotted, list(waiting)[:5])) + (", ..." if len(waiting) > 5 else "")
        warnings.append(f"Not applied until you trust this project: {names}. See them with /trust or `talos trust`.")
    project = [Layer(origin, {k: v for k, v in values.items() if k not in waiting}) for origin, values in project]

    layers = _place_address([*below, *project, *above])
    for name in ("persona", "effort", "model"):
        if (chosen := flags.get(f"chat_{name}")) is not None:
            layers.append(Layer("this chat", {(name,): _parse(name, chosen, f"The {name}") or None}))
    layers = _add_persona_model(layers)
    layers += _context_layers(layers, flags.get("context") or {})
    return replace(
        msgspec.convert(nest(_merge(layers)), Settings),
        offline=os.environ.get("TALOS_OFFLINE", "").lower() not in ("", "0", "false", "no"),
        warnings=tuple(map(visible, warnings)),
        untrusted=tuple(visible(f"{dotted(key)} = {spell(value)}") for key, value in waiting.items()),
        trust_digest=digest,
        origins={dotted(key): origin for origin, values in layers for key in values},
    )


def _merge(layers: list[Layer]) -> Values:
    return {key: value for layer in layers for key, value in layer.values.items()}


def _provider(model: str | None) -> str:
    """An address with no model to go by is taken for a chat-completions server."""
    return model.partition("/")[0] if model else "compat"


def _parse(name: str, given: object, origin: str) -> Any:
    try:
        return OPTIONS[name](str(given).strip())
    except ValueError as error:
        raise UsageError(f"{origin} is {spell(given)}, but should be {error}.") from None


def _option_layers(origin: Callable[[str], str], get: Callable[[str], object]) -> list[Layer]:
    # In reverse, so that a model comes after the persona given beside it, and wins over that persona's.
    given = [(name, value) for name in reversed(OPTIONS) if (value := get(name)) not in (None, "")]
    return [Layer(origin(name), {(name,): _parse(name, value, origin(name))}) for name, value in given]


def _project_layers(root: Path, warnings: list[str]) -> list[Layer]:
    servers, faults = read_mcp_file(root / MCP_FILE)
    is_users = os.path.realpath(root / PROJECT_FILE) == os.path.realpath(user_file())
    values, unknown = ({}, []) if is_users else read_config(root / PROJECT_FILE)
    warnings += faults + unknown
    return [Layer(str(root / MCP_FILE), servers), Layer(str(root / PROJECT_FILE), values)]


def _waiting(project: list[Layer], below: list[Layer], above: list[Layer]) -> Values:
    """The project's values that need trust, given what the user has chosen without it."""
    permission = _merge(below).get(PERMISSION, Settings.permission)
    own = _merge(below + above)
    providers = {key[1] for key in own if key[0] == "providers" and key[1:]}
    if MODEL in own or ("base_url",) in own:
        providers.add(_provider(own.get(MODEL)))
    return {k: v for k, v in _merge(project).items() if not trust.is_harmless(k, v, permission, providers)}


def _add_persona_model(layers: list[Layer]) -> list[Layer]:
    """A persona's model ranks just above the layer that chose the persona."""
    values = _merge(layers)
    if not (name := values.get(PERSONA)):
        return layers
    place = max(index for index, layer in enumerate(layers) if PERSONA in layer.values)
    known = sorted({key[1] for key in values if key[0] == "personas" and key[1:]})
    if name not in known:
        hint = did_you_mean(name, known) or (f" There are: {', '.join(known)}." if known else "")
        way_out = hint or f" Add a [personas.NAME] table to {user_file()}."
        raise UsageError(f"There is no persona {spell(name)} (from {layers[place].origin}).{way_out}")
    model = values.get(("personas", name, "model"))
    return [*layers[: place + 1], Layer(f"persona {name}", {MODEL: model} if model else {}), *layers[place + 1 :]]


def _place_address(layers: list[Layer]) -> list[Layer]:
    """Moves a bare address or window into the table of the model's provider.

    A variable stays with a model that is given beside it: whoever exported both did not mean a persona's provider.
    """
    given = _merge([layer for layer in layers if layer.origin in ("TALOS_MODEL", "--model")]).get(MODEL)
    starting = _merge(_add_persona_model(layers)).get(MODEL)

    def placed(origin: str, key: Key) -> Key:
        model = given if given and origin.startswith("TALOS_") else starting
        return ("providers", _provider(model), *key) if key in (("base_url",), ("window",)) else key

    return [Layer(origin, {placed(origin, key): value for key, value in values.items()}) for origin, values in layers]


def _context_layers(layers: list[Layer], chosen: Mapping[str, Any]) -> list[Layer]:
    """[context] < the persona's < the provider's < what was chosen in the chat; within each, user < project."""
    values = _merge(layers)
    tables: list[Key] = [("context",)]
    if persona := values.get(PERSONA):
        tables.append(("personas", persona, "context"))
    if model := values.get(MODEL):
        tables.append(("providers", _provider(model), "context"))
    found = [
        Layer(
            f"{origin} [{dotted(table)}]" if table[1:] else origin,
            {("context", key[-1]): value for key, value in values.items() if key[:-1] == table},
        )
        for table in tables
        for origin, values in layers
    ]
    if chosen:
        check_change({"context": dict(chosen)}, "Not changed")
        found.append(Layer("this chat", flatten(chosen, ("context",))))
    thresholds = dict.fromkeys(("context", name) for name in THRESHOLDS)
    return [Layer(origin, thresholds | values if thresholds.keys() & values else values) for origin, values in found]
