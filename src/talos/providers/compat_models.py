"""What chat-completions servers tell of their models, and how the local ones count tokens."""

import contextlib
import re
from typing import Any
from urllib.parse import urlencode

from msgspec.structs import replace

from talos.providers.connection import Connection
from talos.providers.draft import Json, dig, number
from talos.providers.endpoint import Traits
from talos.providers.faults import Fault
from talos.providers.wire import COUNT_SECONDS

EFFORTS: tuple[str, ...] = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
# The owner that each runtime names for its models.
RUNTIMES = {"llamacpp": "llamacpp", "vllm": "vllm", "organization_owner": "lmstudio"}
WINDOWS = ("context_length", "context_window", "max_context_length", "max_model_len", "meta.n_ctx")
NOT_FOR_CHAT = r"embed|rerank|whisper|tts|transcribe|moderation|dall-e|realtime|\b(image|imagen|audio|ocr|veo|sora)\b"


async def listing(connection: Connection) -> dict[str, Traits]:
    listed = await connection.ask("/models")
    cards = listed if isinstance(listed, list) else listed["data"] or []
    models = {card["id"].removeprefix("models/"): _traits(card) for card in cards}
    if any(traits.runtime == "lmstudio" for traits in models.values()):
        with contextlib.suppress(Fault, KeyError):  # Before 0.4 it has no such page.
            models = _lm_studio(await connection.ask("/api/v1/models", root=True))
    elif models and all(":" in name for name in models) and await _is_ollama(connection):
        models = dict.fromkeys(models, Traits(runtime="ollama"))
    return {name: traits for name, traits in models.items() if name == connection.endpoint.model or can_chat(name)}


def can_chat(name: str) -> bool:
    return not re.search(NOT_FOR_CHAT, name.lower())


async def describe(connection: Connection) -> Traits:
    models = await listing(connection)
    traits = models.get(connection.endpoint.model)
    if traits is None:
        first = next(iter(models.values()), Traits())
        # llama.cpp serves its one model under any name.
        traits = first if first.runtime == "llamacpp" and len(models) == 1 else Traits(runtime=first.runtime)
    if traits.runtime == "llamacpp":
        with contextlib.suppress(Fault):  # A proxy in front may not pass it on.
            return _llama_cpp(
                traits, await connection.ask(f"/props?{urlencode({'model': connection.endpoint.model})}", root=True)
            )
    return traits


async def count(connection: Connection, traits: Traits, body: Json) -> int | None:
    chat = {key: body[key] for key in ("model", "messages", "tools", "chat_template_kwargs") if key in body}
    if traits.runtime == "vllm":
        return number(await connection.ask("/tokenize", chat, root=True, seconds=COUNT_SECONDS), "count")
    # llama.cpp's tokenizer sees only a marker where an image is.
    if traits.runtime != "llamacpp" or any(isinstance(message["content"], list) for message in body["messages"]):
        return None
    prompt = (await connection.ask("/apply-template", chat, root=True, seconds=COUNT_SECONDS))["prompt"]
    text = {"model": body["model"], "content": prompt, "add_special": True}
    return len((await connection.ask("/tokenize", text, root=True, seconds=COUNT_SECONDS))["tokens"])


async def _is_ollama(connection: Connection) -> bool:
    """Its list gives no sign but a tag on each name: a model's owner is whoever published it."""
    try:
        return bool(dig(await connection.ask("/api/version", root=True), "version"))
    except Fault:
        return False


def _traits(card: Json) -> Traits:
    inputs = dig(card, "architecture", "input_modalities")
    efforts = card.get("reasoning_efforts") or dig(card, "reasoning", "supported_efforts")
    return Traits(
        window=next(filter(None, (number(card, *path.split(".")) for path in WINDOWS)), None),
        max_output=number(card, "max_completion_tokens") or number(card, "top_provider", "max_completion_tokens"),
        vision="image" in inputs if inputs else _flag(card, "capabilities", "vision"),
        runtime=RUNTIMES.get(str(card.get("owned_by")), ""),
        efforts=tuple(effort for effort in EFFORTS if effort in efforts) if efforts else None,
    )


def _llama_cpp(traits: Traits, props: Json) -> Traits:
    # A template that lacks either drops the tools, or the earlier calls, without a word.
    supports = [_flag(props, "chat_template_caps", name) for name in ("supports_tools", "supports_tool_calls")]
    return replace(
        traits,
        window=number(props, "default_generation_settings", "n_ctx") or traits.window,
        vision=_flag(props, "modalities", "vision"),
        tools=None if None in supports else all(supports),
        slots=number(props, "total_slots"),
    )


def _lm_studio(page: Json) -> dict[str, Traits]:
    """The window is that of a loaded instance: one that loads on demand may get far less than it was trained for."""
    cards = sorted(page["models"], key=lambda card: not card.get("loaded_instances"))
    return {
        instance.get("id", card["key"]): Traits(
            window=number(instance, "config", "context_length"),
            vision=_flag(card, "capabilities", "vision"),
            tools=_flag(card, "capabilities", "trained_for_tool_use"),
            slots=number(instance, "config", "parallel"),
            runtime="lmstudio",
        )
        for card in cards
        if card.get("type") != "embedding"
        for instance in card.get("loaded_instances") or [{}]
    }


def _flag(value: Any, *path: str) -> bool | None:
    flag = dig(value, *path)
    return flag if isinstance(flag, bool) else None
