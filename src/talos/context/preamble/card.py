"""The working card: where the agent is, what it may do, and how its work is verified. One labelled line each."""

import asyncio
import os
import sys

from talos.context.preamble.checks import find_checks
from talos.core.tools import Permission
from talos.documents.display import one_line
from talos.workspace.git import GitState
from talos.workspace.project import Project
from talos.workspace.sandbox import sandbox_works

NAMED_CHANGES = 5
ITEM_LENGTH = 60

_MEANINGS = {
    "read-only": "change nothing; investigate and plan",
    "ask": "the user approves each change and command",
    "workspace": "edit freely in the project; commands that do more than read need approval",
    "full": "nothing needs approval, so take care",
}
_SANDBOXED = "edit freely in the project; commands run in a sandbox without network"


async def working_card(project: Project, git: GitState | None, permission: Permission, model: str | None) -> str:
    sandboxed = permission == "workspace" and await sandbox_works()
    folder, commands = await asyncio.to_thread(find_checks, project)
    elsewhere = "" if folder == project.cwd else f" (in {os.path.relpath(folder, project.cwd)})"
    lines = {
        "Folder": f"{project.cwd} ({'macOS' if sys.platform == 'darwin' else sys.platform})",
        "Root of the map and of git's paths": "" if project.cwd == project.root else str(project.root),
        "Git": _status(git) if git else "its state could not be read" if project.git else "not a repository",
        "Last commits": "; ".join(map(_short, git.commits)) or "none" if git else "",
        "Permission": f"{permission} ({_SANDBOXED if sandboxed else _MEANINGS[permission]})",
        "Model": model or "not set",
        "Verify with": "; ".join(commands) + elsewhere if commands else "no test or lint command was found",
    }
    return "\n".join(["<card>", *(f"{label}: {one_line(text)}" for label, text in lines.items() if text), "</card>"])


def card_change(old: str, new: str) -> str:
    """The lines of `new` that differ, as the text of a notice. Empty if none does."""
    before = old.split("\n")
    return "\n".join(line for line in new.split("\n")[1:-1] if line not in before)


def _status(git: GitState) -> str:
    head = f"detached at {git.branch}" if git.detached else f"branch {git.branch}"
    if not git.changed:
        return f"{head}, clean"
    more = ", ..." if git.changes > NAMED_CHANGES else ""
    return f"{head}, {git.changes} changed: {', '.join(map(_short, git.changed[:NAMED_CHANGES]))}{more}"


def _short(text: str) -> str:
    return text if len(text) <= ITEM_LENGTH else f"{text[: ITEM_LENGTH - 3]}..."
