"""Every setting, with its default, its bounds and its meaning. docs/settings.md is checked against this."""

# ruff: noqa: RUF009 (`_key` and `_table` return fields)

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from talos.core.tools import Permission

T = TypeVar("T")

MODEL_PATTERN = r"^[^/\s]+/\S"
URL_PATTERN = r"^https?://[^/\s]"
WORDS_PATTERN = r"\S"
STRATEGIES = ("summary", "observe", "truncate")
"""Those that are built in."""
MIN_WINDOW = 1_000
MAX_NUMBER = 1_000_000_000

TriggerMetric = Literal[
    "total_input_tokens",
    "input_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
    "cache_total_input_tokens",
]


def _key(default: T, description: str, **bounds: object) -> T:
    """A field that a file may set. pydantic reads the bounds from its metadata."""
    if "gt" in bounds or "ge" in bounds:
        bounds.setdefault("le", MAX_NUMBER)  # TOML has inf, and integers of any size
    return field(default=default, metadata={"description": description, **bounds})


def _table(description: str) -> Any:
    return field(default_factory=dict, metadata={"description": description})


@dataclass(frozen=True)
class ContextSettings:
    enabled: bool = _key(True, "Compact automatically")
    strategy: str = _key("summary", "`summary`, `observe`, `truncate`, or your own by import path or entry point")
    threshold_ratio: float | None = _key(0.75, "Compact at this share of the usable window", gt=0, le=1)
    threshold_tokens: int | None = _key(100_000, "Compact at this many tokens; the lower threshold applies", gt=0)
    trigger_metric: TriggerMetric = _key("total_input_tokens", "The count that is held against the threshold")
    compact_when_idle: bool = _key(True, "In a pause, compact a large context just before its cache expires")
    recent_messages: int = _key(10, "Messages that a compaction keeps word for word", ge=0)
    summary_model: str | None = _key(None, "The model that compacts, if not the chat's", pattern=MODEL_PATTERN)
    reflect_threshold: int = _key(40_000, "Characters of observations past which `observe` merges them", gt=0)
    instructions_cap: int = _key(24_000, "Bytes of project instructions that the model reads", ge=0)


@dataclass(frozen=True)
class ProviderSettings:
    base_url: str | None = _key(None, "Its address, up to and including `/v1` where it has one", pattern=URL_PATTERN)
    window: int | None = _key(None, "The window in tokens, if not the server's or the catalogue's", ge=MIN_WINDOW)
    protocol: Literal["compat", "anthropic", "openai", "ollama"] | None = _key(None, "The wire protocol")
    key_variable: str | None = _key(None, "The environment variable that holds the key")
    tool_calls: Literal["native", "schema"] | None = _key(None, "With `schema`, replies are held to a JSON schema")
    slots: int | None = _key(None, "Requests that the server works on at once", gt=0)
    start_timeout: float | None = _key(None, "Seconds to wait for a reply to start", gt=0)
    stall_timeout: float | None = _key(None, "Seconds of silence that end a reply under way", gt=0)
    dialect: Mapping[str, Any] = _table("How this server departs from its protocol")
    context: ContextSettings | None = _key(None, "Keys of `[context]`, for this provider's models")


@dataclass(frozen=True)
class Example:
    user: str = field(metadata={"description": "What the user says", "pattern": WORDS_PATTERN})
    assistant: str = field(metadata={"description": "What the model answers", "pattern": WORDS_PATTERN})


@dataclass(frozen=True)
class Persona:
    fragments: tuple[str, ...] = _key((), "Paragraphs that follow the engine instructions")
    examples: tuple[Example, ...] = _key((), "Exchanges that open every request, each with `user` and `assistant`")
    model: str | None = _key(None, "The persona's model", pattern=MODEL_PATTERN)
    context: ContextSettings | None = _key(None, "Keys of `[context]`, for this persona")


@dataclass(frozen=True)
class Settings:
    """All layers, resolved for one model and persona: `context` already holds the persona's and the provider's."""

    model: str | None = _key(None, "`PROVIDER/NAME`; unset, talos looks for a key or a server", pattern=MODEL_PATTERN)
    effort: str | None = _key(None, "How hard a reasoning model thinks, such as `low`, `medium` or `high`")
    permission: Permission = _key("workspace", "What runs unasked; in the home folder and `/` the default is `ask`")
    persona: str | None = _key(None, "The persona to use")
    theme: str | None = _key(None, "The colour theme")
    notify: bool = _key(True, "Ring the bell and notify when the agent finishes or asks while you are away")
    groom_schedule: str | None = _key(None, "A cron expression: when to groom the memory")
    context: ContextSettings = _key(ContextSettings(), "Compaction and the cap on instructions")
    providers: Mapping[str, ProviderSettings] = _table("A table for each provider")
    personas: Mapping[str, Persona] = _table("A table for each persona")
    keys: Mapping[str, str] = _table("Keys, by the name of their action")
    mcp: Mapping[str, Mapping[str, Any]] = _table("A table for each MCP server, as in `.mcp.json`")

    offline: bool = False
    warnings: tuple[str, ...] = ()
    untrusted: tuple[str, ...] = ()
    """The project's settings that wait for trust, as lines to show."""
    trust_digest: str = ""
    """Stands for exactly those settings, so that a file changed after it was shown is not trusted with them."""
    origins: Mapping[str, str] = field(default_factory=dict)
    """By dotted key, where each value that is not a default came from."""
