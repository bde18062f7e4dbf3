"""API keys: from the environment, else from the system's keyring."""

import os
from pathlib import Path
from urllib.parse import quote

from talos.core.errors import ProviderError, TalosError
from talos.core.messages import Frozen
from talos.providers.endpoint import Endpoint
from talos.settings.folders import folder

SERVICE = "talos"

# By account: the keys that this process was given at set-up, or has read from the keyring.
_held: dict[str, "Key"] = {}


class Key(Frozen, frozen=True):
    value: str
    source: str
    """A variable's name, or a few words."""

    def __repr__(self) -> str:
        return f"Key(from {self.source})"


def key_source(endpoint: Endpoint) -> str:
    """Where its key is, or "". It tells without opening the keyring, which is slow and may ask for a password."""
    key = _at_hand(endpoint)
    return key.source if key else "the keyring" if is_saved(endpoint) else ""


def find_key(endpoint: Endpoint) -> Key | None:
    if key := _at_hand(endpoint):
        return checked(key)
    if not is_saved(endpoint):
        return None
    import keyring

    try:
        value = keyring.get_password(SERVICE, _account(endpoint))
    except Exception as error:  # Each backend raises its own kinds.
        raise ProviderError(f"Could not read the keyring: {error}. Unlock it. {how_to_set(endpoint)}") from error
    return _held.setdefault(_account(endpoint), Key(value, "the keyring")) if value else None


def in_use() -> set[str]:
    """The keys that this process holds and the environment does not."""
    return {key.value for key in _held.values()}


def checked(key: Key) -> Key:
    value = key.value.strip()
    if not (value and value.isascii() and value.isprintable()):
        raise ProviderError(f"The key from {key.source} is empty, or has characters that no key has. Copy it again.")
    return Key(value, key.source)


def save_key(endpoint: Endpoint, value: str) -> bool:
    """Whether the keyring took it. If not, it lasts as long as this process."""
    import keyring

    _held[_account(endpoint)] = Key(value, "the set-up")
    try:
        keyring.set_password(SERVICE, _account(endpoint), value)
        # The null backend takes a key without a word, and keeps nothing.
        if keyring.get_password(SERVICE, _account(endpoint)) != value:
            return False
        _marker(endpoint).parent.mkdir(parents=True, exist_ok=True)
        _marker(endpoint).touch()
    except Exception:  # Each backend raises its own kinds.
        return False
    return True


def forget_key(endpoint: Endpoint) -> None:
    import keyring

    if not is_saved(endpoint):
        raise TalosError(f"No key is saved for {endpoint.provider}. `talos key list` shows where each comes from.")
    try:
        if keyring.get_password(SERVICE, _account(endpoint)):
            keyring.delete_password(SERVICE, _account(endpoint))
    except Exception as error:  # Each backend raises its own kinds.
        raise TalosError(f"Could not change the keyring: {error}. Unlock it, and try again.") from error
    _marker(endpoint).unlink()
    _held.pop(_account(endpoint), None)


def is_saved(endpoint: Endpoint) -> bool:
    return _marker(endpoint).exists()


def variable(endpoint: Endpoint) -> str:
    return next(iter(endpoint.key_variables), "a variable, named by key_variable in config.toml")


def how_to_set(endpoint: Endpoint) -> str:
    page = f" Keys are made at {endpoint.preset.key_page}" if endpoint.needs_key else ""
    return f"Set {variable(endpoint)}, or run `talos key set {endpoint.provider}`.{page}"


def _at_hand(endpoint: Endpoint) -> Key | None:
    if key := _held.get(_account(endpoint)):
        return key
    return next((Key(os.environ[name], name) for name in endpoint.key_variables if os.environ.get(name)), None)


def _account(endpoint: Endpoint) -> str:
    # A saved key goes only to the host that it was saved for.
    return f"{endpoint.provider}@{endpoint.host}"


def _marker(endpoint: Endpoint) -> Path:
    """An empty file, which says that the keyring holds a key."""
    return folder("data") / "keys" / quote(_account(endpoint), safe="@")
