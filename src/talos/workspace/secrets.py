"""Which files hold secrets."""

import os
import re
from contextlib import suppress
from pathlib import Path

from talos.documents.files import Unreadable
from talos.documents.text import read_text
from talos.settings.folders import folder

MAX_SECRET_BYTES = 1_000_000

CREDENTIALS = (
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".password-store", ".vault-token", ".terraform.d"),
    *(".netrc", ".git-credentials", ".pgpass", ".my.cnf", ".pypirc", ".npmrc", ".gem/credentials"),
    *(".cargo/credentials", ".cargo/credentials.toml", ".cache/huggingface/token", ".local/share/keyrings"),
    *(".config/gcloud", ".config/gh", ".config/glab-cli", ".config/op", ".config/rclone", ".config/git/credentials"),
    *(".config/sops", ".claude/.credentials.json", ".codex/auth.json", ".local/share/opencode/auth.json"),
    *(".mozilla", ".config/google-chrome", ".config/chromium", "Library/Keychains", ".bash_history", ".zsh_history"),
)
"""Files and folders in the home folder."""

_ALWAYS = (
    r"\.env([._-].*)?|.+\.env|\.envrc|\.dev\.vars|[._]netrc|\.git-credentials|\.pgpass|\.pypirc|\.htpasswd"
    r"|id_(rsa|dsa|ecdsa|ed25519)([_-][^.]*)?|.+\.(p12|pfx|jks|keystore|kdbx|ppk|tfstate)|master\.key"
    r"|\.?credentials\.(json|ya?ml|toml|ini|txt|csv)|\.?secrets?\.(json|ya?ml|toml|ini|txt)|\.secrets"
    r"|client_secret.*\.json|service[_-]?account.*\.json"
)
_PERHAPS = r".+\.(pem|key|p8|tfvars)|\.npmrc|\.yarnrc\.yml|credentials"
"""As often a certificate, plain settings or a program, so the content decides."""
SUSPECT = re.compile(f"(?P<always>{_ALWAYS})|{_PERHAPS}", re.IGNORECASE)
"""Matches the whole name of every file that may be secret."""
TEMPLATE = re.compile(r"(^|[._-])(example|sample|template|tmpl|dist|defaults|schema)($|[._-])", re.IGNORECASE)

_SOURCE = (".py", ".js", ".mjs", ".cjs", ".ts", ".md")
_TELLING = re.compile(r"PRIVATE KEY|(?i:auth|token|secret|password|_key)\w{0,60}+[ \t]*+[=:]|\A\s*[\w+/=-]{16,}\s*\Z")
_PRIVATE = re.compile(r"/proc/.*/(environ|mem)")


def is_secret(path: Path) -> bool:
    """Whether the file, or what it links to, holds secrets. It may read the file to decide."""
    real = Path(os.path.realpath(path))
    if has_secrets(path) or (real.name != path.name and has_secrets(real)) or _PRIVATE.fullmatch(str(real)):
        return True
    if not real.is_relative_to(home := Path.home().resolve()) and not path.is_relative_to(home):
        return _is_ours(real)
    places = tuple(f"{home}/{each}/" for each in CREDENTIALS)
    return f"{real}/".startswith(places) or f"{path}/".startswith(places) or _is_ours(real)


def has_secrets(path: Path) -> bool:
    """Judges by the file's own name and content, wherever it lies."""
    match = SUSPECT.fullmatch(path.name)
    if not match or TEMPLATE.search(path.name) or path.suffix in _SOURCE or os.path.isdir(path):  # noqa: PTH112
        return False
    return bool(match["always"] or _TELLING.search(content(path)))


def content(path: Path) -> str:
    """Nothing, for a file that cannot be read or is too large to be a secret."""
    with suppress(Unreadable):
        return read_text(path, MAX_SECRET_BYTES)
    return ""


def own_folders() -> list[Path]:
    """Where talos keeps keys, rules and the chats of every project."""
    return [path.resolve() for path in {folder("config"), folder("data")}]


def _is_ours(real: Path) -> bool:
    return any(real.parent == own for own in own_folders()) and not os.path.isdir(real)  # noqa: PTH112
