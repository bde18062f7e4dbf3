"""The environment of the commands that talos runs."""

import os

from talos.settings.schema import Settings

KEY_ENDINGS = ("_API_KEY", "ANTHROPIC_AUTH_TOKEN")


def key_variables(settings: Settings) -> dict[str, str]:
    """The variables that may hold a provider's key."""
    named = {provider.key_variable for provider in settings.providers.values()}
    return {name: os.environ[name] for name in os.environ if name in named or name.upper().endswith(KEY_ENDINGS)}


def command_environment(settings: Settings) -> dict[str, str]:
    """The user's own, without the providers' keys under any name."""
    keys = key_variables(settings)
    copies = {key for key in keys.values() if len(key) >= 16}
    return {name: value for name, value in os.environ.items() if name not in keys and value not in copies}
