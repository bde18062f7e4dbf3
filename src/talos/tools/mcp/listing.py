"""What a server offers and answers, and its tools as text for the model."""

import json
from typing import Any

from talos.core.messages import Frozen
from talos.documents.display import one_line

WHOLE = 4_000
"""Up to this many characters, sending every schema at once costs less than another request for one."""


class RemoteTool(Frozen, frozen=True):
    name: str
    description: str
    schema: dict[str, Any]
    read_only: bool

    @property
    def full(self) -> str:
        schema = json.dumps(self.schema, ensure_ascii=False, separators=(",", ":"))
        return f"{self.name}: {self.description.strip()}\narguments: {schema}"

    @property
    def brief(self) -> str:
        """Its signature and its first sentence."""
        properties, required = self.schema.get("properties"), self.schema.get("required")
        names = properties if isinstance(properties, dict) else {}
        signature = ", ".join(name if isinstance(required, list) and name in required else f"{name}?" for name in names)
        return f"{self.name}({signature}): {one_line(self.description).partition('. ')[0][:100]}"


class Listing(Frozen, frozen=True):
    instructions: str
    tools: tuple[RemoteTool, ...]

    def text(self, cap: int) -> str:
        """The fullest form that fits in `cap` characters."""
        call = "Call one with `tool` and `arguments`."
        look = "Give `tool` alone for its schema, and with `arguments` to call it."
        forms = (
            (call, "\n".join(tool.full for tool in self.tools), min(cap, WHOLE)),
            (look, "\n".join(tool.brief for tool in self.tools), cap),
            (look, ", ".join(tool.name for tool in self.tools), cap),
        )
        for how, tools, limit in forms:
            text = "\n\n".join(filter(None, (self.instructions.strip(), tools and how, tools or "It has no tools.")))
            if len(text) <= limit:
                break
        return text


class Result(Frozen, frozen=True):
    text: str
    error: bool
    image: bytes
