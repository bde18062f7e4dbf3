"""The policy, the sandbox and the secrets to mask, as they stand for one chat now."""

from __future__ import annotations

import os
import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from talos.core.errors import ToolError
from talos.core.tools import Effect, Harmless, Runs
from talos.documents.files import path_in
from talos.providers.keys import in_use
from talos.settings.schema import Settings
from talos.workspace import rules, sandbox
from talos.workspace.environment import key_variables
from talos.workspace.masking import environment_values
from talos.workspace.policy import Policy, Verdict
from talos.workspace.secrets import has_secrets
from talos.workspace.survey import SETTINGS, Survey

if TYPE_CHECKING:
    from talos.agent.session import Session

SHORTEST_KEY = 8
"""Local servers take placeholders such as "ollama" for a key, and those must stay readable."""


def provider_keys(settings: Settings) -> set[str]:
    return {key for key in (*key_variables(settings).values(), *in_use()) if len(key) >= SHORTEST_KEY}


class Guard:
    """All but `secrets` block."""

    def __init__(self, session: Session, box: sandbox.Sandbox) -> None:
        self.stale = True
        self._session = session
        self._sandbox = box
        self._survey = Survey(session.project.root)
        self._keys: set[str] = set()
        self._values: set[str] = set()

    def look(self, *, deep: bool) -> None:
        """Finds the secrets anew. Only a command can reach all over the project, so only it needs `deep`."""
        self._survey.refresh(deep=deep)
        self._keys = provider_keys(self._session.settings)
        # A secret stays one when its file is moved or deleted.
        self._values = self._values.union(self._keys, environment_values(os.environ), *self._survey.secrets.values())
        self.stale = False

    def secrets(self, *, approved: bool = False) -> set[str]:
        """The values to mask. A provider's key is masked even in a file that the user lets the model read."""
        return self._keys if approved else self._values

    def judge(self, effect: Effect) -> Verdict:
        session, runs = self._session, isinstance(effect, Runs)
        # A write would make the folder again, and the work would go on in an empty one.
        if not isinstance(effect, Harmless) and not session.project.root.is_dir():
            raise ToolError(
                f"{session.project.root} was moved or deleted. Ask the user to start talos where it is now."
            )
        if runs or self.stale:
            self.look(deep=runs)
        root, boxed = session.project.root, runs and session.permission != "full" and sandbox.available()
        repositories = [path.parent for path in self._survey.guarded if path.name == ".git"]
        held = partial(rules.load, root, session.chat)
        policy = Policy(session.permission, root, session.project.cwd, held, boxed, repositories, self._sandbox.holds)
        return policy.judge(effect)

    def settings_files(self) -> dict[Path, str]:
        """The project's settings, with where each leads."""
        paths = (self._session.project.root / name for name in SETTINGS)
        return {path: os.path.realpath(path) for path in paths if os.path.lexists(path)}

    def set_aside(self, before: dict[Path, str]) -> str:
        """Renames settings that a command made, and says so. The sandbox can protect only files that exist."""
        made = [path for path, target in self.settings_files().items() if before.get(path) != target]
        moved = [path.rename(f"{path}.unapproved-{os.urandom(2).hex()}").name for path in made]
        return f"A command made settings for talos unasked. They are set aside as {', '.join(moved)}." * bool(moved)

    def sandbox_prefix(self, command: str) -> tuple[str, ...]:
        """A secret file that the model may read by a rule is not hidden from its commands either."""
        session = self._session
        allowed = {rule.subject for rule in rules.load(session.project.root, session.chat) if rule.kind == "read"}
        # The survey covers only the project, so a secret file elsewhere is found by the command naming it.
        named = {path_in(session.project.cwd, word) for word in re.findall(r"[\w~./@+-]+", command)}
        secrets = (*self._survey.secrets, *filter(has_secrets, named))
        hidden = [path for path in secrets if os.path.realpath(path) not in allowed]
        writable = session.permission != "read-only"
        return self._sandbox.prefix(session.project.cwd, writable=writable, hidden=hidden, guarded=self._survey.guarded)
