"""Every setting, with its default and its meaning."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from talos.core.tools import Permission

TriggerMetric = Literal[
    "total_input_tokens",
    "input_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
    "cache_total_input_tokens",
]


@dataclass(frozen=True)
class ContextSettings:
    enabled: bool = True
    strategy: str = "summary"
    threshold_ratio: float | None = 0.75
    threshold_tokens: int | None = 100_000
    trigger_metric: TriggerMetric = "total_input_tokens"
    recent_messages: int = 10
    summary_model: str | None = None
    reflect_threshold: int = 40_000
    instructions_cap: int = 24_000


@dataclass(frozen=True)
class ProviderSettings:
    base_url: str | None = None
    window: int | None = None
    protocol: Literal["compat", "anthropic", "openai", "ollama"] | None = None
    key_variable: str | None = None
    tool_calls: Literal["native", "schema"] | None = None
    slots: int | None = None
    start_timeout: float | None = None
    stall_timeout: float | None = None
    dialect: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Example:
    user: str
    assistant: str


@dataclass(frozen=True)
class Persona:
    fragments: tuple[str, ...] = ()
    examples: tuple[Example, ...] = ()
    model: str | None = None


@dataclass(frozen=True)
class Settings:
    """All layers, resolved for one model and persona."""

    model: str | None = None
    effort: str | None = None
    permission: Permission = "workspace"
    persona: str | None = None
    theme: str | None = None
    groom_schedule: str | None = None
    offline: bool = False
    context: ContextSettings = ContextSettings()
    providers: Mapping[str, ProviderSettings] = field(default_factory=dict)
    personas: Mapping[str, Persona] = field(default_factory=dict)
    keys: Mapping[str, str] = field(default_factory=dict)
    mcp: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
