"""From a model's name and the settings to where it is served, and how."""

import ipaddress
import os
import re
from urllib.parse import SplitResult, urlsplit

import msgspec

from talos.core.errors import TalosError
from talos.core.messages import Frozen
from talos.providers.presets import PRESETS, Dialect, Preset, Protocol
from talos.settings.schema import ProviderSettings, Settings


class Endpoint(Frozen, frozen=True):
    provider: str
    model: str
    """The server's own name for it; empty where only the provider is meant."""
    url: str
    protocol: Protocol
    dialect: Dialect
    preset: Preset
    settings: ProviderSettings

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.model}"

    @property
    def host(self) -> str:
        """With its port, and without any password."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def address(self) -> str:
        """The URL without a password or a query, either of which may be secret."""
        return urlsplit(self.url)._replace(netloc=self.host, query="").geturl()

    @property
    def loopback(self) -> bool:
        return is_loopback(self.url)

    @property
    def own(self) -> bool:
        """Whether it is a runtime on the user's own machines."""
        return bool(self.preset.start)

    @property
    def needs_key(self) -> bool:
        return bool(self.preset.key_page) and self.url == self.preset.url

    @property
    def key_variables(self) -> tuple[str, ...]:
        return (self.settings.key_variable,) if self.settings.key_variable else self.preset.key_variables

    def at(self, path: str, *, root: bool = False) -> str:
        """The URL of a path of the API, or with `root` of one beside its /v1."""
        url, mark, query = self.url.partition("?")
        mark = "&" if mark and "?" in path else mark
        return f"{url.removesuffix('/v1') if root else url}{path}{mark}{query}"


class Traits(Frozen, frozen=True):
    """What a server says of one of its models. None is unknown."""

    window: int | None = None
    max_output: int | None = None
    trained: int | None = None
    """The most that the window can be set to, where a request sets it."""
    vision: bool | None = None
    tools: bool | None = None
    slots: int | None = None
    runtime: str = ""
    """The preset of the local runtime that serves it."""
    thinking: tuple[str, ...] | None = None
    """The kinds of thinking that it can be asked for."""
    efforts: tuple[str, ...] | None = None


def model_endpoint(settings: Settings, name: str) -> Endpoint:
    provider, _, model = name.partition("/")
    if not model:
        raise TalosError(f"The model {name!r} is not PROVIDER/NAME, as in ollama/qwen3. `talos models` lists them.")
    return provider_endpoint(settings, provider, model)


def provider_endpoint(settings: Settings, provider: str, model: str = "") -> Endpoint:
    if provider not in PRESETS and provider not in settings.providers:
        names = ", ".join(sorted({*PRESETS, *settings.providers}))
        raise TalosError(
            f"There is no provider {provider!r}. Use one of {names}, or add [providers.{provider}] to config.toml."
        )
    own = settings.providers.get(provider, ProviderSettings())
    preset = PRESETS.get(provider, Preset(provider))
    url = own.base_url or next(filter(None, map(os.environ.get, preset.url_variables)), preset.url)
    if not url:
        raise TalosError(
            f"{provider} has no address. Pass --base-url, or set base_url under [providers.{provider}] in config.toml."
        )
    try:
        dialect = msgspec.convert({**msgspec.to_builtins(preset.dialect), **own.dialect}, Dialect)
        re.compile(dialect.call_id)
    except (msgspec.ValidationError, re.error) as error:
        fields = ", ".join(Dialect.__struct_fields__)
        raise TalosError(f"[providers.{provider}.dialect] is wrong: {error}. Its keys are {fields}.") from None
    protocol = own.protocol or preset.protocol
    return Endpoint(provider, model, _complete(url, protocol, preset), protocol, dialect, preset, own)


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def _complete(url: str, protocol: Protocol, preset: Preset) -> str:
    """Takes an address as each vendor's own variable holds it: OLLAMA_HOST is bare, and Anthropic's lacks /v1."""
    parts = _split(url.strip())
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    if protocol == "ollama":
        path = path.removesuffix("/v1")
        if "://" not in url and not parts.port:
            parts = parts._replace(netloc=f"{parts.netloc}:11434")
    elif protocol == "anthropic" or (not path and preset.url.endswith("/v1")):
        path = path.removesuffix("/v1") + "/v1"
    return parts._replace(path=path, fragment="").geturl()


def _split(url: str) -> SplitResult:
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not re.search(r"\s", url):
            return parts
    except ValueError:
        pass
    raise TalosError(f"{url!r} is not a server's address. Write it like http://127.0.0.1:8080/v1.")
