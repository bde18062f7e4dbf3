"""What the user has allowed in a project, kept outside it so that no repository can grant itself anything."""

import re
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from talos.core.errors import TalosError
from talos.core.messages import Frozen
from talos.documents.files import write_atomically
from talos.documents.locks import exclusive
from talos.documents.text import read_text
from talos.settings.folders import folder, path_key
from talos.workspace.grammar import Word

_TOO_BROAD = re.compile(
    r"(ba|z|da|k|fi)?sh|eval|exec|source|\.|env|sudo|doas|su|xargs|time|timeout|nohup|nice|watch|command|builtin|setsid"
    r"|rm|mv|cp|ln|dd|tee|chmod|chown|kill|pkill|killall|curl|wget|ssh|scp|rsync|nc|g?awk|perl|ruby|php|printf|.*=.*"
)
"""To allow one of these with any arguments would be to allow anything."""
_HAS_SUBCOMMANDS = re.compile(
    r"git|gh|npm|npx|pnpm|yarn|bunx?|deno|node|uvx?|pip[\d.x]*|python[\d.]*|poetry|pdm|hatch|cargo|go|docker|podman"
    r"|kubectl|helm|terraform|aws|gcloud|az|make|just|bundle|mvnw?|gradlew?|dotnet|apt(-get)?|brew|systemctl"
)
_LONGEST_LEAD = 9
_RUNS_NEXT = ("run", "exec", "x", "dlx", "-m", "compose")


class Rule(Frozen, frozen=True):
    kind: Literal["read", "write", "command", "unsandboxed", "server"]
    """A "command" stays in the sandbox."""
    subject: str
    """A folder or the first words of a command, unless `exact`."""
    exact: bool = False
    chat: int = 0
    """The only chat in which it holds, or 0."""

    @property
    def scope(self) -> Literal["always", "chat"]:
        return "chat" if self.chat else "always"

    @property
    def text(self) -> str:
        match self.kind:
            case "read" | "write":
                return f"{self.kind} {'' if self.exact else 'files in '}{self.subject}"
            case "server":
                return f"call {self.subject}"
        where = "in the sandbox" if self.kind == "command" else "with no sandbox"
        return f"run `{self.subject}{'' if self.exact else ' ...'}` {where}"

    def __str__(self) -> str:
        return self.text


def spelled(words: Sequence[Word]) -> str:
    return " ".join(word.text if word.pattern else shlex.quote(word.text) for word in words)


def lead(words: Sequence[Word]) -> str:
    """The first words that say what a command does, as `npm run build`. Empty if no rule should be that wide."""
    program = words[0].text.rpartition("/")[2]
    if _TOO_BROAD.fullmatch(program):
        return ""
    if not _HAS_SUBCOMMANDS.fullmatch(program):
        return spelled(words[:1])
    nested = program in ("gh", "aws", "gcloud", "az") or (len(words) > 1 and words[1].text in _RUNS_NEXT)
    length = 3 if nested else 2
    if len(words) < length or not re.fullmatch(r"\w[\w:./@-]*", last := words[length - 1].text):
        return ""
    if nested and _HAS_SUBCOMMANDS.fullmatch(last):
        return (rest := lead(words[2:_LONGEST_LEAD])) and f"{spelled(words[:2])} {rest}"
    return "" if nested and _TOO_BROAD.fullmatch(last) else spelled(words[:length])


def load(root: Path, chat: int | None) -> list[Rule]:
    """The rules that hold in that chat."""
    return [rule for rule in _read(_file(root)) if rule.chat in (0, chat)]


def revise(root: Path, change: Callable[[list[Rule]], list[Rule]]) -> None:
    path = _file(root)
    try:
        with exclusive(path.with_suffix(".lock"), wait=True):
            rules = list(dict.fromkeys(change(_read(path))))
            write_atomically(path, msgspec.json.format(msgspec.json.encode(rules)), 0o600)
    except OSError as error:
        raise TalosError(f"The rules could not be saved in {path}: {error.strerror}.") from error


def _file(root: Path) -> Path:
    return folder("data") / "rules" / f"{path_key(root)}.json"


def _read(path: Path) -> list[Rule]:
    try:
        return msgspec.json.decode(read_text(path), type=list[Rule]) if path.exists() else []
    except msgspec.DecodeError as error:
        raise TalosError(f"The rules in {path} are damaged: {error}. Mend or delete that file.") from error
