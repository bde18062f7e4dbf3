"""Every action by name and by key, with the user's own keys applied."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import get_args

from talos.tui.action import Action, Group

FIXED = ("enter", "ctrl+j", "tab", "backspace", "up", "down", "left", "right")
"""The composer cannot work without these."""
NAMED = "escape|enter|tab|space|backspace|delete|insert|home|end|pageup|pagedown|up|down|left|right|f[1-9]|f1[0-9]|f20"
KEY = rf"(alt\+)?(ctrl\+)?(shift\+)?({NAMED})|(alt\+|ctrl\+|alt\+ctrl\+|super\+)(shift\+)?[a-z0-9]"
SHORT = {"escape": "Esc", "pageup": "PgUp", "pagedown": "PgDn", "underscore": "_"}


def label(key: str) -> str:
    """A key as people write it: "Ctrl+T" for "ctrl+t"."""
    return "+".join(SHORT.get(part, part.capitalize()) for part in key.split("+"))


class Registry:
    def __init__(self, actions: Iterable[Action]) -> None:
        self._actions = sorted(actions, key=lambda action: get_args(Group).index(action.group))
        self._named = {name: action for action in self._actions for name in (action.name, *action.aliases)}
        self._custom: dict[str, Action] = {}
        self.keys: dict[str, Action] = {}
        self.rebind({})

    def __iter__(self) -> Iterator[Action]:
        return iter((*(each for each in self._actions if each.name not in self._custom), *self._custom.values()))

    def find(self, name: str) -> Action | None:
        return self._custom.get(name) or self._named.get(name.lower())

    def set_custom(self, actions: Iterable[Action]) -> list[str]:
        """The user's own commands, which win over aliases. Returns a sentence for each whose name is taken."""
        taken = {action.name for action in self._actions if not action.yields}
        own = {action.name: action for action in actions}
        self._custom = {name: action for name, action in own.items() if name not in taken}
        return [f"Your command /{name} is hidden by talos's own. Rename its file." for name in own if name in taken]

    def labels(self, name: str) -> list[str]:
        return [label(key) for key, action in self.keys.items() if action.name == name]

    def matching(self, typed: str) -> list[Action]:
        """The commands that `typed` may be the start of, then those that hold it; an exact name comes first."""
        typed = typed.lower()
        ranked = [action for action in (self.find(typed),) if action]
        ranked += [action for action in self if action.name.lower().startswith(typed)]
        ranked += [action for action in self if any(alias.startswith(typed) for alias in action.aliases)]
        ranked += [action for action in self if typed in action.name.lower()]
        return list({action.name: action for action in ranked}.values())

    def rebind(self, wanted: Mapping[str, str]) -> list[str]:
        """Apply the [keys] table of the settings. Returns a sentence for each line of it that was ignored."""
        chosen: dict[str, Action] = {}
        rebound, problems = set(), []
        for name, spelling in wanted.items():
            keys = [_normal(key) for key in spelling.split(",") if key.strip()]
            action = self._named.get(name)
            problem = next(filter(None, (_fault(key, chosen) for key in keys)), "")
            if action and not problem:
                rebound.add(action.name)
                chosen |= dict.fromkeys(keys, action)
            else:
                problems.append(f"keys.{name} in config.toml is ignored: {problem or 'no such action; see /help'}.")
        defaults = {key: action for action in self._actions if action.name not in rebound for key in action.keys}
        self.keys = defaults | chosen
        return problems


def _normal(key: str) -> str:
    *modifiers, base = (part.strip() for part in key.lower().split("+"))
    long = {short.lower(): name for name, short in SHORT.items()}
    return "+".join((*sorted(modifiers), long.get(base, base)))


def _fault(key: str, chosen: Mapping[str, Action]) -> str:
    if key in FIXED or key == "space" or len(key) == 1:
        return f"{label(key)} is needed for typing"
    if not re.fullmatch(KEY, key):
        return f'"{key}" is not a key; write one such as "f5", "ctrl+b" or "alt+up"'
    return f"{label(key)} is already given to {chosen[key].name}" if key in chosen else ""
