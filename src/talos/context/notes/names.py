"""The file names and identifiers in a text, and how much in use each one is."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from talos.context.assemble import Placed
from talos.core.messages import Message, ToolCall

_WORD = re.compile(r"\w[\w-]{0,78}\.[A-Za-z]{1,5}\b(?![.(\w])|\w{6,80}", re.ASCII)
_IS_NAME = re.compile(r"\.|[a-z0-9][A-Z]|[A-Z][A-Z][a-z]|[A-Za-z0-9]_[A-Za-z0-9]|^(?=.*\d)(?=.*[a-f])[0-9a-f]{7,40}$")

Scores = defaultdict[str, float]

HALF_LIFE = 40
"""A mention counts half as much after this many messages."""
_WEIGHTS = {"user": 2.0, "assistant": 3.0, "tool": 0.4}


def names_in(text: str) -> set[str]:
    """File names, camelCase, snake_case and hashes: what cannot be guessed, and must be spelt exactly."""
    return {word for word in set(_WORD.findall(text)) if _IS_NAME.search(word)}


def arguments_of(call: ToolCall) -> str:
    """A call's arguments as the lines that they quote, without JSON's escapes."""
    try:
        return "\n".join(_strings(msgspec.json.decode(call.arguments)))
    except (msgspec.DecodeError, RecursionError):
        return call.arguments


def words_of(message: Message) -> str:
    if message.role == "assistant":
        return "\n".join([message.text, *map(arguments_of, message.calls)])
    return message.plain


def usage(history: Sequence[Placed], mentions: Sequence[set[str]], inherited: Iterable[str]) -> Scores:
    """Names by how often and how lately they were used. What the model wrote counts most."""
    scores: Scores = defaultdict(float)
    for name in inherited:
        scores[name] += 0.15 + 3 * fade(len(history))
    for age, (placed, names) in enumerate(zip(reversed(history), reversed(mentions), strict=True)):
        weight = _WEIGHTS[placed.message.role] * (0.05 + fade(age))
        for name in names:
            scores[name] += weight
    return scores


def fade(age: int) -> float:
    return float(0.5 ** (age / HALF_LIFE))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
