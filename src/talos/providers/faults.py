"""What a server's error means: whether to try again, and what to tell the user."""

import json
import random
import re
import time
from collections.abc import Mapping
from typing import Any

from talos.core.errors import PayloadRefused, ProviderError, WindowOverflow
from talos.documents.display import well_formed
from talos.providers.endpoint import Endpoint
from talos.providers.keys import how_to_set

TRIES = 6
FIRST_WAIT, LONGEST_WAIT = 0.5, 8.0
LONGEST_RETRY_AFTER = 120
SHOWN = 500
SEARCHED = 20_000

QUOTA = (
    r"insufficient_quota|credit.balance|spend_limit|insufficient (balance|credits)|billing_(error|hard_limit)"
    r"|usage limits?\b|perday"
)
RATE = r"rate.?limit|too many requests|(tokens|requests) per min"
OVERFLOW = (
    r"prompt (is )?too long|context_length_exceeded|exceed_context_size|maximum (context|prompt|model) length"
    r"|exceeds? (the )?(available |model's |maximum )*context|input token count.{0,30}exceeds"
    r"|reduce the length of the messages|greater than the context length|context length of only"
    r"|context size has been exceeded|n_keep.{0,20}>= n_ctx"
)
WINDOW = (
    r'"n_ctx": ?(\d+)|n_ctx: (\d+)|maximum (?:context|prompt|model) length (?:is|of) (\d+)|\d(?: tokens)? > (\d+)'
    r"|with (\d+) maximum context|tokens allowed \(?(\d+)|context length of only (\d+)|context size \((\d+)"
)
TOKENS = (
    r'"n_prompt_tokens": ?(\d+)|(\d+) (?:tokens )?(?:in the messages|of text input|input tokens)|resulted in (\d+)'
    r"|too long: (\d+)|context limit: (\d+)|token count \((\d+)|prompt contains (\d+)"
)
IMAGE = r"\bimage|multi-?modal|\bvision\b"
PASSING = r"overloaded|api_error|server_error|timeout|unavailable|try again|tool_use_failed"


class Fault(ProviderError):
    """One failed attempt. Its text is what the user reads if no other follows."""

    def __init__(self, cause: str, way_out: str, *, tries: int = 1, wait: float | None = None, status: int = 0) -> None:
        super().__init__(f"{cause.rstrip('.')}. {way_out}")
        self.cause = cause
        self.tries = tries
        self.wait = wait
        self.status = status

    def pause(self, attempt: int) -> float:
        """Seconds to wait after that attempt."""
        if self.wait is not None:
            return self.wait
        return min(FIRST_WAIT * 2.0 ** (attempt - 1), LONGEST_WAIT) * random.uniform(0.75, 1)


class Unreachable(Fault):
    """No connection was made."""


class StreamError(Exception):
    """An error that arrived inside a stream. Its argument is the server's JSON."""


def refusal(endpoint: Endpoint, status: int, body: str, headers: Mapping[str, str]) -> ProviderError:
    """Status 200 stands for an error inside a stream."""
    body = body[:SEARCHED]
    said, code = _read(body)
    status = code if status == 200 and code else status
    cause = f"{endpoint.preset.title} {'failed in mid-reply' if status == 200 else f'answered {status}'}: {said}"
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", body.replace('\\"', '"').lower())
    limited = status == 429 or bool(re.search(RATE, text))
    if status == 402 or re.search(QUOTA, text):
        return Fault(cause, "The account's credit or quota is used up. Add to it, or choose another model.")
    if not limited and re.search(OVERFLOW, text):
        way_out = "Compact the chat, or use a model with a larger window."
        return WindowOverflow(f"{cause.rstrip('.')}. {way_out}", _number(WINDOW, text), _number(TOKENS, text))
    if not limited and (status == 413 or (status in (400, 404, 415, 422, 500) and re.search(IMAGE, said.lower()))):
        return PayloadRefused(f"{cause.rstrip('.')}. Send fewer or smaller attachments.")
    if status == 413:
        return Fault(cause, "One request is over the account's rate limit. Compact the chat, or raise the limit.")
    passing = status in (408, 409, 429) or status >= 500 or (status == 200 and (limited or re.search(PASSING, text)))
    if not {"true": True, "false": False}.get(headers.get("x-should-retry", ""), passing):
        return Fault(cause, _way_out(endpoint, status, text), status=status)
    wait = _retry_after(headers)
    if wait is not None and wait > LONGEST_RETRY_AFTER:
        return Fault(cause, f"It asks for a wait of {wait / 60:,.0f} minutes. Try then, or choose another model.")
    return Fault(cause, "Try again in a while, or choose another model.", tries=TRIES, wait=wait, status=status)


def _way_out(endpoint: Endpoint, status: int, text: str) -> str:
    if status in (401, 403) or "api key" in text:
        return f"Check the key, and that it may use this model. {how_to_set(endpoint)}"
    if status == 404 and "model" in text and endpoint.protocol == "ollama":
        return f"Fetch it with `ollama pull {endpoint.model}`."
    if re.search(r"model.{0,80}(not.found|not exist)|(invalid|unknown|not a valid) model|not_found_error.*model", text):
        return "Check the model's name: `talos models` lists them."
    if status in (404, 405) or 300 <= status < 400:
        return f"Check the address {endpoint.address}, which usually ends in /v1, and the model's name."
    if re.search(r"effort|thinking", text):
        return "Choose another effort, or none."
    return "Change what it names, or choose another model; `talos doctor` checks the set-up."


def _read(body: str) -> tuple[str, int]:
    """The message in an error's body, and the HTTP status that it states, or 0."""
    said: Any = body
    code = 0
    try:
        said = json.loads(body)
    except (ValueError, RecursionError):
        said = re.sub(r"<[^<>]*>", " ", body)
    while isinstance(said, list | dict):
        if isinstance(said, list):
            said = said[0] if said else ""
            continue
        stated = said.get("status_code") or said.get("code")
        code = stated if isinstance(stated, int) and 400 <= stated < 600 else code
        # OpenRouter keeps the upstream's own words in metadata.raw.
        raw = said["metadata"].get("raw") if isinstance(said.get("metadata"), dict) else None
        said = raw or next(filter(None, map(said.get, ("error", "message", "detail"))), body)
    line = well_formed(" ".join(str(said).split())) or "no reason was given"
    return (line if len(line) <= SHOWN else line[:SHOWN] + "…"), code


def _number(pattern: str, text: str) -> int | None:
    found = re.search(pattern, text)
    return int(found[found.lastindex or 0][:12]) if found else None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    from email.utils import parsedate_to_datetime

    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d{1,12}(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    try:
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
