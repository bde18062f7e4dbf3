"""The one policy that decides, for every tool, whether an action runs, asks or is refused."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from talos.core.messages import Frozen
from talos.core.tools import CallsServer, Effect, Harmless, Permission, Reads, Runs, Writes
from talos.documents.display import well_formed
from talos.workspace.grammar import Opaque, Word, simple_commands
from talos.workspace.readers import Prover, is_reader
from talos.workspace.rules import Rule, lead, spelled
from talos.workspace.secrets import is_secret, own_folders
from talos.workspace.survey import GUARDED

LONGEST_RULE = 200


class Verdict(Frozen, frozen=True):
    decision: Literal["allow", "ask", "deny"] = "allow"
    why: str = ""
    rules: tuple[Rule, ...] = ()
    """What "for this chat" and "always" would add."""
    sandboxed: bool = False
    only_reads: bool = False
    """The command cannot change a file, so it needs no checkpoint."""
    secret: bool = False


READ_ONLY = Verdict("deny", "The permission is read-only, so nothing may be changed.")


@dataclass(frozen=True)
class Policy:
    permission: Permission
    root: Path
    cwd: Path
    rules: Callable[[], Sequence[Rule]]
    """Called only where a rule could matter."""
    sandbox: bool = False
    repositories: Sequence[Path] = ()
    is_private: Callable[[Path], bool] = lambda path: False
    """Whether a path is in the sandbox's own temporary folder."""

    def judge(self, effect: Effect) -> Verdict:
        match effect:
            case Harmless():
                return Verdict()
            case Reads() | Writes():
                return self._file(effect)
            case Runs():
                return self._command(effect)
            case CallsServer():
                return self._server(effect)

    def _file(self, effect: Reads | Writes) -> Verdict:
        path, writes = effect.path, isinstance(effect, Writes)
        secret = is_secret(effect.via or path)
        if self.permission == "full":
            return Verdict(secret=secret)
        if writes and self.permission == "read-only":
            return READ_ONLY
        name = well_formed(f"{effect.via}, which leads to {path}," if effect.via else str(path))
        if writes and self._is_guarded(path):
            return Verdict("ask", f"{name} belongs to git or to the settings of talos.", secret=secret)
        inside = path.is_relative_to(self.root) or self.is_private(path)
        if secret:
            why, subject = f"{name} holds secrets{'' if writes else ', which the model would see'}.", path
        elif not inside:
            folder = path if path.is_dir() else path.parent
            wide = self.root.is_relative_to(folder) or Path.home().is_relative_to(folder)
            why, subject = f"{name} is outside the project.", path if wide else folder
        elif writes and self.permission == "ask":
            why, subject = "With the permission ask, each change needs approval.", self.root
        else:
            return Verdict()
        kind: Literal["read", "write"] = "write" if writes else "read"
        for rule in self.rules():
            within = not rule.exact and not secret and path.is_relative_to(rule.subject)
            if rule.kind in (kind, kind if secret else "write") and (within or rule.subject == str(path)):
                return Verdict(secret=secret)
        exact = subject == path and (secret or not path.is_dir() or self.root.is_relative_to(path))
        return Verdict("ask", why, (Rule(kind, well_formed(str(subject)), exact),), secret=secret)

    def _is_guarded(self, path: Path) -> bool:
        below = path.relative_to(self.root) if path.is_relative_to(self.root) else path
        # Some file systems take .GIT for .git. Any of these may also be a link to a place with another name.
        named = any(part.casefold() in GUARDED for part in below.parts)
        ours = [own for own in own_folders() if below == path or own not in self.root.parents]
        places = (*ours, *((self.root / name).resolve() for name in (*GUARDED, ".talos/config.toml")))
        git_settings = path.name == ".gitconfig" or path.parts[-2:] == ("git", "config")
        return named or git_settings or any(map(path.is_relative_to, places))

    def _server(self, effect: CallsServer) -> Verdict:
        if self.permission == "read-only" and not effect.read_only:
            return READ_ONLY
        subject = f"{effect.server}/{effect.tool}"
        if self.permission == "full" or any((rule.kind, rule.subject) == ("server", subject) for rule in self.rules()):
            return Verdict()
        return Verdict("ask", "An MCP server acts outside the sandbox.", (Rule("server", subject, exact=True),))

    def _command(self, effect: Runs) -> Verdict:
        prover, opaque, commands = Prover(self.root, self.cwd, self.repositories), "", []
        try:
            commands = [(words, prover.only_reads(words)) for words in simple_commands(effect.command)]
        except Opaque as error:
            opaque = str(error)
        only_reads = not opaque and all(proved for _, proved in commands)
        boxed = self.sandbox and not effect.unsandboxed
        if self.permission == "full":
            return Verdict(only_reads=only_reads)
        if only_reads and self.permission != "ask":
            return Verdict(sandboxed=self.sandbox, only_reads=True)
        if self.permission == "read-only":
            return Verdict(sandboxed=True, only_reads=True) if boxed else READ_ONLY

        def missing(*kinds: str) -> list[tuple[str, bool]]:
            """The subject, and whether it is exact, of each rule that the line still needs."""
            held = [rule for rule in rules if rule.kind in kinds]
            if any(rule.exact and rule.subject == effect.command for rule in held):
                return []
            if opaque:
                return [(effect.command, True)]
            needs = (self._need(words, proved, prover, held) for words, proved in commands)
            return list(dict.fromkeys(filter(None, needs)))

        rules = self.rules()
        needed = missing("unsandboxed")
        if not needed:
            return Verdict(only_reads=only_reads, sandboxed=boxed and only_reads)
        if boxed and (self.permission == "workspace" or not (needed := missing("command", "unsandboxed"))):
            return Verdict(sandboxed=True, only_reads=only_reads)

        where = "It would run in the sandbox." if boxed else "It would run outside the sandbox, with all your rights."
        where = where if self.sandbox else "There is no sandbox here, so it would run with all your rights."
        names = ", ".join(f"`{subject[:60]}`" for subject, _ in needed)
        cause = f"It contains {opaque}." if opaque else f"Not yet allowed: {names}."
        offered = tuple(Rule("command" if boxed else "unsandboxed", subject, exact) for subject, exact in needed)
        if any(len(rule.subject) > LONGEST_RULE or "\n" in rule.subject for rule in offered):
            offered = ()
        return Verdict("ask", f"{cause} {where}", offered, boxed, only_reads)

    def _need(self, words: Sequence[Word], proved: bool, prover: Prover, held: list[Rule]) -> tuple[str, bool] | None:
        whole, program = spelled(words), words[0].text
        if proved and (self.permission != "ask" or program == "cd"):
            return None
        # A rule for `find` must not cover `find -delete`, nor one for `git add` cover `git add .env`.
        abused = not proved and is_reader(words)
        start = "" if abused or prover.lost or prover.names_secret(words) else lead(words)
        need = (start or whole, not start)
        return None if any((rule.subject, rule.exact) in (need, (whole, True)) for rule in held) else need
