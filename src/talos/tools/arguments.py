"""A tool's arguments, declared once as a struct: its short schema, and a forgiving reading of a model's JSON."""

import json
import re
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from talos.core.errors import ToolError
from talos.core.tools import ToolSpec

T = TypeVar("T", bound=Struct)

SYNONYMS = {
    "path": ("filepath", "file", "filename", "directory", "dir", "folder", "targetfile"),
    "content": ("contents", "text", "filetext", "body"),
    "old": ("oldstring", "oldstr", "oldtext", "search", "find"),
    "new": ("newstring", "newstr", "newtext", "replace", "replacement"),
    "all": ("replaceall",),
    "offset": ("start", "startline", "line"),
    "limit": ("lines", "maxlines", "count"),
    "pattern": ("query", "regex", "text"),
    "glob": ("include", "filepattern"),
    "command": ("cmd", "script"),
    "background": ("runinbackground",),
    "steps": ("plan", "todos", "items"),
    "query": ("q", "search", "pattern"),
}
"""What models have learnt to call the same argument in other agents, in lower case without underscores."""
COMMENTARY = ("description", "explanation", "reason", "justification", "thought")
WRAPPERS = ("arguments", "parameters", "input", "args")


def spec(name: str, description: str, arguments: type[Struct]) -> ToolSpec:
    """Fields without a default are required. `Annotated[str, Meta(description=...)]` describes one."""
    schema = msgspec.json.schema(arguments)["$defs"][arguments.__name__]
    parameters = {"type": "object", "properties": {key: _short(each) for key, each in schema["properties"].items()}}
    required = {"required": schema["required"]} if schema.get("required") else {}
    return ToolSpec(name, description, parameters | required)


def parse(text: str, arguments: type[T]) -> T:
    """Accepts near misses that can mean only one thing. Otherwise raises `ToolError`, naming what is expected."""
    try:
        return msgspec.convert(_named(_decoded(text), arguments), arguments, strict=False)
    except (msgspec.ValidationError, ValueError, RecursionError) as error:
        expected = ", ".join(each.name + "?" * (not each.required) for each in msgspec.structs.fields(arguments))
        cause = str(error).replace("`$.", "`")[:300]
        raise ToolError(f"Bad arguments: {cause}. Call again with one JSON object of: {expected}.") from error


def _short(schema: dict[str, Any]) -> dict[str, Any]:
    """Every token of a schema is paid on every request, so only what guides the model is kept."""
    options = [each for each in schema.get("anyOf", ()) if each.get("type") != "null"]
    merged: dict[str, Any] = (options[0] if options else {}) | schema
    if "enum" in merged:
        merged = {"type": "string"} | merged
    if "items" in merged:
        merged["items"] = _short(merged["items"])
    return {key: merged[key] for key in ("type", "enum", "items", "description") if key in merged}


def _decoded(text: str) -> dict[str, Any]:
    value: Any = text
    # Twice, because some models encode the object as a string.
    for _ in range(2):
        if isinstance(value, str):
            bare = value.strip().removeprefix("```json").strip("`").strip() or "{}"
            try:
                value, end = json.JSONDecoder(strict=False).raw_decode(bare)
            except json.JSONDecodeError as error:
                raise ValueError(f"not valid JSON, or cut off ({error})") from error
            if bare[end:].strip("} \n"):
                raise ValueError("more text follows the JSON object")
    if not isinstance(value, dict | None):
        raise ValueError("not a JSON object")
    try:
        msgspec.json.encode(value)
    except UnicodeEncodeError as error:
        raise ValueError("a \\u escape is half of a surrogate pair") from error
    return value or {}


def _named(given: dict[str, Any], arguments: type[Struct]) -> dict[str, Any]:
    fields = arguments.__struct_encode_fields__
    for wrapper in WRAPPERS:
        if wrapper not in fields and isinstance(given.get(wrapper), dict) and given.keys() <= {wrapper, "name"}:
            given = given[wrapper]
    names = {other: name for name in fields for other in SYNONYMS.get(name, ())}
    names |= {name.replace("_", ""): name for name in fields}
    named: dict[str, Any] = {}
    for key, value in given.items():
        name = names.get(re.sub("[-_ ]", "", key.lower()))
        if value is None or (name is None and key in COMMENTARY):
            continue
        # An ignored argument such as `append` would make the call do something that the model did not mean.
        if name is None:
            raise ValueError(f"there is no argument `{key}`")
        if named.setdefault(name, value) != value:
            raise ValueError(f"`{name}` is given twice")
    return named
