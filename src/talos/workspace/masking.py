"""Taking the values of secrets out of text before a model reads it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from talos.workspace.secrets import content

MASK = "[masked by talos]"
SHORTEST = 6
MAX_VALUES = 1000

_NAME = re.compile(r"key|secret|token|pass(?!age)|pwd$|credential|auth(?!or)|salt|dsn|private", re.IGNORECASE)
_ASSIGNMENT = re.compile(r"""(?<![\w.-])([\w.-]{1,100})["']?[ \t]*[=:][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|(\S+))""")
_URL_PASSWORD = re.compile(r"://[^\s/:@]{0,200}:([^\s/@]{1,200})@")
_ORDINARY = re.compile(r"[A-Za-z][a-z]{0,11}|[\d.]{1,7}|(https?://|[~.]*/[\w.-]+/|\$\{)\S*")
"""A word, a small number, an address or a path: masking these everywhere would garble innocent text."""
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z\d+/=]{16,}")
_BARE = re.compile(r"^[\w+/-]{16,}=*$", re.MULTILINE)

# Each opens with a literal, which the regex engine finds at the speed of a plain search.
_SHAPES = [
    re.compile(shape)
    for shape in (
        r"(PRIVATE KEY-----)(?:(?:\r?\n|\\n)[+ -]?[A-Za-z\d+/=]{4,})+",
        r"(://[^\s/:@]{0,200}:)(?![$<{\[])[^\s/@]{12,200}(?=@)",
        *(
            rf"{start}(?<!\w{start})(){rest}"
            for start, rest in (
                ("sk-", r"(?=[\w-]{0,60}\d)[\w-]{32,}"),
                ("sk_live_", r"\w{20,}"),
                ("gh", r"[pousr]_\w{36,}"),
                ("github_pat_", r"\w{40,}"),
                ("glpat-", r"[\w-]{20,}"),
                ("xox", r"[abp]-[\w-]{20,}"),
                ("AKIA", r"[A-Z\d]{16}\b"),
                ("AIza", r"[\w-]{35}"),
            )
        ),
        *(
            rf"""({name}=["']?)(?![$<{{\[])(?=[\w+/=.-]{{0,60}}\d)[\w+/=.-]{{12,}}+(?![(\[])"""
            for name in ("KEY", "SECRET", "TOKEN", "PASSWORD")
        ),
    )
]


def mask(text: str, values: Iterable[str]) -> str:
    for value in sorted(values, key=len, reverse=True):
        text = text.replace(value, MASK)
    return text


def mask_shapes(text: str) -> str:
    """Masks what looks like a key although no file holds it now, as in an old commit."""
    for shape in _SHAPES:
        text = shape.sub(rf"\1{MASK}", text)
    return text


def environment_values(environment: Mapping[str, str]) -> set[str]:
    return {
        secret
        for name, value in environment.items()
        if name not in ("PWD", "OLDPWD") and not name.startswith(("GIT_CONFIG_KEY", "PYTHON_KEYRING"))
        for secret in _values(name, value, by_name_only=True)
    }


def file_values(path: Path) -> set[str]:
    """What to mask of a secret file. Values that its `.example` also has are public."""
    text = content(path)
    found = set(_BARE.findall(text))
    for match in _ASSIGNMENT.finditer(text):
        name, value = match[1], match[2] or match[3] or match[4] or ""
        found.update(_values(name, value, by_name_only=False))
        if value and value not in found and _NAME.search(name) and "=" in match[0] and name.isupper():
            found.add(match[0])
    public = content(path.with_name(f"{path.name}.example"))
    return {value for value in sorted(found, key=len)[:MAX_VALUES] if value not in public}


def _values(name: str, value: str, *, by_name_only: bool) -> Iterator[str]:
    for match in _URL_PASSWORD.finditer(value):
        yield match[0] if len(match[1]) < SHORTEST or _ORDINARY.fullmatch(match[1]) else match[1]
    named = _NAME.search(name) and len(value) >= SHORTEST and not _ORDINARY.fullmatch(value)
    if named or (not by_name_only and any(map(_RANDOM.fullmatch, re.split(r"[^A-Za-z\d+=]", value)))):
        yield value
        yield from filter(_RANDOM.fullmatch, value.split("\\n"))
