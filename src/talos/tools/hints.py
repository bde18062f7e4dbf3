"""Telling the model when the sandbox is the likely cause of a command's failure."""

import re

_LOOKED_AT = 20_000
_RETRY = "If the command needs that, call again with unsandboxed=true, and the user is asked."
_SIGNS = (
    (r"\.git/\S*: read-only file system", "The sandbox keeps .git read-only."),
    (
        r"read-only file system|\berofs\b|device or resource busy|value too large for defined data type",
        "The sandbox lets commands write only to /tmp and, unless the permission is read-only, to the project.",
    ),
    (
        r"not resolve|name resolution|name or service not known|getaddrinfo|eai_again|\benotfound|enetunreach|dns error"
        r"|network is unreachable|connection refused|econnrefused|(?:failed|unable|n[o']t) (?:to )?connect|dial tcp"
        r"|unknownhost|no such host|failed to (?:establish|fetch|download)|docker\.sock",
        "The sandbox has no network, and reaches no server or socket on this machine.",
    ),
    (
        r"(?<![\w)\]])\.env\b|pem lib|keyerror: '\w+_(key|secret|token|url)'|environment variable",
        "The sandbox hides secret files, such as .env and private keys.",
    ),
    (r"no new privileges|^bwrap: |operation not permitted", "The sandbox grants no privileges or devices."),
)


def sandbox_hint(command: str, output: str) -> str:
    """Empty where nothing points to the sandbox."""
    ends = f"{output[:_LOOKED_AT]}\n{output[-_LOOKED_AT:]}".lower()
    cause = next((cause for sign, cause in _SIGNS if re.search(sign, ends, re.MULTILINE)), "")
    if not cause and "/tmp/" in command and "no such file" in ends:
        cause = "The sandbox has a /tmp of its own."
    return cause and f"{cause} {_RETRY}"
