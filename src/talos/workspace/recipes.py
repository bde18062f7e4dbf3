"""Skills and custom commands: the Markdown files that talos and other agents keep them in."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

from talos.core.errors import TalosError
from talos.core.messages import Frozen
from talos.documents.display import one_line
from talos.documents.text import read_decoded
from talos.settings.folders import folder as own_folder
from talos.workspace.completion import folder_entries
from talos.workspace.headers import split_header
from talos.workspace.project import Project
from talos.workspace.secrets import is_secret

MAX_FILE = 500_000
MAX_FOLDERS = 2_000
MAX_DEPTH = 4
MAX_DESCRIPTION = 1_024

Kind = Literal["skill", "command"]

_IN_PROJECT = {
    "skill": (".talos/skills", ".agents/skills", ".claude/skills", ".codex/skills", ".opencode/skills", ".pi/skills"),
    "command": (".talos/commands", ".claude/commands", ".opencode/commands", ".opencode/command", ".pi/prompts"),
}
_IN_HOME = {
    "skill": (".agents/skills", ".claude/skills", ".codex/skills", ".config/opencode/skills", ".pi/agent/skills"),
    "command": (".claude/commands", ".codex/prompts", ".config/opencode/commands", ".pi/agent/prompts"),
}


class Recipe(Frozen, frozen=True):
    """A skill or a custom command: instructions under a name."""

    kind: Kind
    name: str
    description: str
    hint: str
    """The arguments that it takes."""
    body: str
    path: Path
    from_project: bool
    for_model: bool
    for_user: bool
    doubts: tuple[str, ...] = ()


def find_recipes(project: Project, kind: Kind) -> tuple[dict[str, Recipe], list[str]]:
    """Those of one kind by name, and what was wrong with their files. The nearest of a name wins."""
    found: dict[str, Recipe] = {}
    problems: dict[str, None] = {}
    for top, within in _places(project, kind):
        for path in _files(top, kind):
            try:
                recipe = _read(path, top, kind, within)
                problems |= dict.fromkeys(found.setdefault(recipe.name, recipe).doubts)
            except TalosError as error:
                problems[f"A {kind} was left out: {error}"] = None
    return dict(sorted(found.items())), list(problems)


def bundled_files(skill: Recipe) -> Iterator[str]:
    """The other files of a skill's folder."""
    for folder, names in _walk(skill.path.parent):
        files = (folder / name for name in names if not name.endswith("/"))
        yield from (str(file.relative_to(skill.path.parent)) for file in files if file != skill.path)


def _places(project: Project, kind: Kind) -> Iterator[tuple[Path, Path | None]]:
    """Each folder to look in, with the root that its links may not leave."""
    home = Path.home()
    for level in (project.cwd, *project.cwd.parents):
        if level.is_relative_to(project.root) and level != home:
            yield from ((level / place, project.root) for place in _IN_PROJECT[kind])
    yield own_folder("config") / f"{kind}s", None
    yield from ((home / place, None) for place in _IN_HOME[kind])


def _files(top: Path, kind: Kind) -> Iterator[Path]:
    for folder, names in _walk(top):
        if kind == "command":
            yield from (folder / name for name in names if name.lower().endswith(".md"))
        elif skills := [name for name in names if name.lower() == "skill.md"]:
            yield folder / skills[0]
            names.clear()  # what lies below belongs to this skill


def _walk(top: Path) -> Iterator[tuple[Path, list[str]]]:
    """Folders with their visible names, level by level. Links are followed, so it is bounded in depth and count."""
    queue = [(top, 0)]
    for folder, depth in islice(queue, MAX_FOLDERS):
        names = [name for name in folder_entries(folder) if not name.startswith((".", "node_modules", "__pycache__"))]
        yield folder, names
        if depth < MAX_DEPTH:
            queue += [(folder / name, depth + 1) for name in names if name.endswith("/")]


def _read(path: Path, top: Path, kind: Kind, within: Path | None) -> Recipe:
    real = Path(os.path.realpath(path))
    if within and not real.is_relative_to(within):
        raise TalosError(f"{path} links out of the project. Keep it in {own_folder('config') / kind}s instead.")
    if is_secret(real):
        raise TalosError(f"{path} links to a secret file.")
    file = read_decoded(path, MAX_FILE)
    fields, body = split_header(file.text, str(path))
    if kind == "skill":
        name = fields.get("name") or path.parent.name
        if not fields.get("description"):
            raise TalosError(f"{path} has no `description` in its header, by which the model would choose it.")
    else:
        name = ":".join(path.relative_to(top).with_suffix("").parts)
    description = fields.get("description") or one_line(body.partition("\n")[0]).lstrip("# ")
    return Recipe(
        kind,
        name=re.sub(r"[^\w.:-]+", "-", name.lower())[:64],
        description=description[:MAX_DESCRIPTION],
        hint=fields.get("argument-hint", ""),
        body=body,
        path=path,
        from_project=within is not None,
        for_model=not fields.get("disable-model-invocation", "").lower().startswith(("true", "yes")),
        for_user=not fields.get("user-invocable", "").lower().startswith(("false", "no")),
        doubts=tuple(file.doubts(str(path))),
    )
