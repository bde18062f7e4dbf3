"""The tools of a chat, in the fixed order in which the model is shown them."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from talos.core.errors import ToolError
from talos.core.events import FactProposed
from talos.core.tools import Tool
from talos.tools.edit import Edit
from talos.tools.files import Files
from talos.tools.lookup import Lookup
from talos.tools.plan import Plan
from talos.tools.read import Read
from talos.tools.recall import Recall
from talos.tools.remember import Remember
from talos.tools.search import Search
from talos.tools.shell import Shell
from talos.tools.write import Write
from talos.workspace.environment import command_environment
from talos.workspace.sandbox import Sandbox

if TYPE_CHECKING:
    from talos.agent.session import Session

READING = ("read", "search", "recall", "lookup")
"""Calls of these can run together."""

_OTHER_NAMES = {
    "read": ("readfile", "view", "viewfile", "openfile", "cat"),
    "write": ("writefile", "createfile", "writetofile"),
    "edit": ("editfile", "strreplace", "replace", "searchreplace"),
    "search": ("grep", "searchfiles", "grepsearch", "ls", "listfiles", "listdir", "listdirectory"),
    "shell": ("bash", "sh", "run", "exec", "execcommand", "runcommand", "runshellcommand", "terminal"),
    "plan": ("updateplan", "todowrite"),
}
_MEANT = {other: name for name, others in _OTHER_NAMES.items() for other in others}


class Toolbox:
    def __init__(self, session: Session, use: Tool) -> None:
        project, db = session.project, session.db
        self.sandbox = Sandbox(project.root)
        self.files = Files(project, self.sandbox)
        self.shell = Shell(project.cwd, lambda: command_environment(session.settings))
        tools: tuple[Tool, ...] = (
            *(Read(self.files), Write(self.files), Edit(self.files), Search(self.files), self.shell, Plan()),
            Recall(db, lambda: session.chat),
            Remember(db, project.root, lambda text: session.emit(FactProposed(text))),
            Lookup(db, project.root),
            use,
        )
        self._tools = {tool.spec.name: tool for tool in tools}
        self.specs = tuple(tool.spec for tool in tools)

    def find(self, name: str) -> Tool:
        if tool := self._tools.get(meant(name)):
            return tool
        raise ToolError(f"There is no tool named {name[:60]!r}. The tools are: {', '.join(self._tools)}.")


def meant(name: str) -> str:
    """Our name for a tool that the model knows from another agent, or wrote as `functions.Read`."""
    bare = re.sub(r"[^a-z]", "", name.partition("<")[0].rpartition(".")[2].lower())
    return _MEANT.get(bare, bare)
