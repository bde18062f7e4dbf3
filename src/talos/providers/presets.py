"""The providers that talos knows by name, and how their dialects differ."""

from typing import Any, Literal

from talos.core.messages import Frozen

Protocol = Literal["compat", "anthropic", "openai", "ollama"]


class Dialect(Frozen, frozen=True, forbid_unknown_fields=True):
    """The defaults suit the strictest servers. `[providers.NAME.dialect]` overrides any of them."""

    max_tokens_field: str = "max_tokens"
    effort_field: str = "reasoning_effort"
    """A dot nests it in an object."""
    efforts: tuple[str, ...] = ()
    """Those that it takes, where they are fewer than its protocol's and it does not list them."""
    cache_key_field: str = ""
    stream_options: bool = True
    bridge: bool = True
    """The user may not speak right after a tool, so a short assistant message goes between."""
    call_id: str = "[A-Za-z0-9_-]{1,40}"
    """An id that does not match is sent as nine letters and digits."""
    reasoning: Literal["same", "always", "parts", "never"] = "same"
    """How reasoning is sent back: in the field that it came in, on every message, or as parts of the content."""
    summaries: bool = True
    """Ask the Responses API for a summary of its reasoning."""
    unsigned_call: dict[str, Any] = {}  # noqa: RUF012
    """The `extra_content` of a call that another model made."""
    cache_marks: str = ""
    """Models whose names start with this cache only up to a mark."""
    native_ollama: bool = True
    """An Ollama that is found at the address is spoken to in its own API, whatever the protocol."""
    body: dict[str, Any] = {}  # noqa: RUF012
    headers: dict[str, str] = {}  # noqa: RUF012


class Preset(Frozen, frozen=True):
    title: str
    url: str = ""
    protocol: Protocol = "compat"
    url_variables: tuple[str, ...] = ()
    key_variables: tuple[str, ...] = ()
    key_page: str = ""
    """Where keys are made. A provider that has one is hosted, and needs a key."""
    key_check: str = "/models"
    """A path that refuses a wrong key."""
    model: str = ""
    """What a first run picks."""
    catalogue: str = ""
    """Its id in genai-prices."""
    start: str = ""
    """How to start it. A provider that has this is a runtime on the user's own machines."""
    dialect: Dialect = Dialect()


# A first run takes the first that has a key, else the first that is running.
PRESETS = {
    "anthropic": Preset(
        "Anthropic",
        "https://api.anthropic.com/v1",
        protocol="anthropic",
        url_variables=("ANTHROPIC_BASE_URL",),
        key_variables=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        key_page="https://platform.claude.com/settings/keys",
        model="claude-sonnet-5-6",
        catalogue="anthropic",
    ),
    "openai": Preset(
        "OpenAI",
        "https://api.openai.com/v1",
        protocol="openai",
        url_variables=("OPENAI_BASE_URL",),
        key_variables=("OPENAI_API_KEY",),
        key_page="https://platform.openai.com/api-keys",
        model="gpt-6.2-sol",
        catalogue="openai",
    ),
    "gemini": Preset(
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        key_variables=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        key_page="https://aistudio.google.com/apikey",
        model="gemini-4-argon",
        catalogue="google",
        dialect=Dialect(
            bridge=False, unsigned_call={"google": {"thought_signature": "skip_thought_signature_validator"}}
        ),
    ),
    "openrouter": Preset(
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        key_variables=("OPENROUTER_API_KEY",),
        key_page="https://openrouter.ai/settings/keys",
        key_check="/key",
        model="anthropic/claude-sonnet-5.6",
        catalogue="openrouter",
        dialect=Dialect(effort_field="reasoning.effort", bridge=False, cache_marks="anthropic/"),
    ),
    "deepseek": Preset(
        "DeepSeek",
        "https://api.deepseek.com/v1",
        key_variables=("DEEPSEEK_API_KEY",),
        key_page="https://platform.deepseek.com/api_keys",
        model="deepseek-v4-pro",
        catalogue="deepseek",
        dialect=Dialect(bridge=False, reasoning="always"),
    ),
    "mistral": Preset(
        "Mistral",
        "https://api.mistral.ai/v1",
        key_variables=("MISTRAL_API_KEY",),
        key_page="https://console.mistral.ai/api-keys",
        model="mistral-medium-latest",
        catalogue="mistral",
        dialect=Dialect(
            cache_key_field="prompt_cache_key", stream_options=False, call_id="[A-Za-z0-9]{9}", reasoning="parts"
        ),
    ),
    "groq": Preset(
        "Groq",
        "https://api.groq.com/openai/v1",
        key_variables=("GROQ_API_KEY",),
        key_page="https://console.groq.com/keys",
        model="openai/gpt-oss-120b",
        catalogue="groq",
        dialect=Dialect(
            max_tokens_field="max_completion_tokens", efforts=("none", "low", "medium", "high"), bridge=False
        ),
    ),
    "ollama": Preset(
        "Ollama",
        "http://127.0.0.1:11434",
        protocol="ollama",
        url_variables=("OLLAMA_BASE_URL", "OLLAMA_HOST"),
        key_variables=("OLLAMA_API_KEY",),
        start="Start it with `ollama serve`",
    ),
    "llamacpp": Preset(
        "llama.cpp",
        "http://127.0.0.1:8080/v1",
        key_variables=("LLAMA_API_KEY",),
        start="Start it with `llama-server -m MODEL.gguf`",
    ),
    "lmstudio": Preset(
        "LM Studio",
        "http://127.0.0.1:1234/v1",
        url_variables=("LM_STUDIO_API_BASE",),
        key_variables=("LM_API_TOKEN", "LM_STUDIO_API_KEY"),
        start="Start it with `lms server start`",
    ),
    "vllm": Preset(
        "vLLM",
        "http://127.0.0.1:8000/v1",
        url_variables=("VLLM_BASE_URL",),
        key_variables=("VLLM_API_KEY",),
        start="Start it with `vllm serve MODEL`",
    ),
    "compat": Preset("The server", key_variables=("TALOS_API_KEY",)),
    # Its address is known only once its process runs.
    "local": Preset("The embedded model", "http://127.0.0.1/v1", start="Send the message again to restart it"),
}
