"""The `search` tool: lines by a regular expression, or files by name, under the ignore rules."""

import asyncio
import re
from functools import partial
from pathlib import Path

from talos.core.errors import ToolError
from talos.core.messages import Frozen, Trace
from talos.core.tools import Action, Grant, Output
from talos.documents.text import decode
from talos.tools.arguments import parse, spec
from talos.tools.files import Files, Target, similar
from talos.tools.wording import counted
from talos.workspace.files import list_files, patterns
from talos.workspace.grep import BadPattern, grep, grep_text
from talos.workspace.project import Project

MAX_HITS = 200
MAX_NAMES = 500
MAX_GLOBS = 64
_FOOTER_ROOM = 200


class Arguments(Frozen, frozen=True):
    pattern: str = ""
    path: str = "."
    glob: str = ""


class Search:
    spec = spec("search", "Find lines by regex; without pattern, list files. Skips ignored files.", Arguments)

    def __init__(self, files: Files) -> None:
        self._files = files

    async def prepare(self, arguments: str) -> Action:
        given = parse(arguments, Arguments)
        if max(len(given.pattern), len(given.glob)) > 2000 or re.search(r"[\0\n]", given.pattern + given.glob):
            raise ToolError("`pattern` and `glob` must each be one line of at most 2,000 characters.")
        target = await asyncio.to_thread(self._files.target, given.path or ".")
        subject = " ".join(filter(None, (given.pattern, target.name * (target.name != "."), given.glob))) or "."
        return Action(target.reading, subject, partial(self._run, given, target, subject))

    async def _run(self, given: Arguments, target: Target, subject: str, grant: Grant) -> Output:
        is_folder = await asyncio.to_thread(_is_folder, target)
        globs, root = _globs(given.glob), self._files.project.root
        prefix = "" if target.name == "." else f"{target.name.rstrip('/')}/"
        if not given.pattern:
            names = await asyncio.to_thread(_names, target.path, self._files.project, globs) if is_folder else []
            lines = [prefix + name for name in names[:MAX_NAMES]] if is_folder else [target.name]
            shown, total = _fitting(lines, grant.cap), max(len(names), len(lines))
            rest = [f"[and {total - len(shown):,} more; narrow path or glob]"] * (total > len(shown))
            return Output("\n".join(shown + rest) or "No files.", Trace("other", subject, counted(total, "file")))

        async def hits(pattern: str) -> list[str]:
            if is_folder:
                found = await grep(pattern, target.path, root, globs, MAX_HITS + 1)
                return [f"{prefix}{hit.path}:{hit.line}:{hit.text}" for hit in found]
            text = await asyncio.to_thread(lambda: decode(self._files.content(target), target.name))
            return [f"{target.name}:{hit.line}:{hit.text}" for hit in await grep_text(pattern, text, MAX_HITS + 1)]

        notes = []
        try:
            lines = await hits(given.pattern)
        except BadPattern as error:
            lines = await hits(re.escape(given.pattern))
            notes = [f"[Searched as plain text, since it is no valid regex: {error}]"]
        shown = _fitting(lines[:MAX_HITS], grant.cap)
        more = len(lines) > len(shown)
        notes += ["[There are more. Narrow the pattern, path or glob.]"] * more
        nothing = "No matches." + " Ignored, secret, binary and UTF-16 files are searched only by path." * is_folder
        outcome = "over " * more + counted(len(shown), "match", "matches")
        return Output("\n".join((shown or [nothing]) + notes), Trace("other", subject, outcome))


def _is_folder(target: Target) -> bool:
    if not target.path.exists():
        raise ToolError(f"{target.name} does not exist.{similar(target)}")
    return target.path.is_dir()


def _globs(text: str) -> list[str]:
    """As ripgrep reads them: `*.{ts,tsx}` is two, one without a slash matches at any depth, and `!` excludes."""
    globs = [text.strip()] if text.strip() else []
    while (braces := [re.search(r"\{([^{}]*)\}", glob) for glob in globs]) and any(braces):
        globs = [
            glob[: found.start()] + option + glob[found.end() :] if found else glob
            for glob, found in zip(globs, braces, strict=True)
            for option in (found[1].split(",") if found else [""])
        ]
        if len(globs) > MAX_GLOBS:
            raise ToolError(f"`glob` stands for more than {MAX_GLOBS} patterns. Use fewer alternatives.")
    pieces = (re.fullmatch(r"(!?)(?:\.?/)?(.*)", each.strip()) for glob in globs for each in glob.split(","))
    return [f"{piece[1]}{'**/' * ('/' not in piece[2][:-1])}{piece[2]}" for piece in pieces if piece and piece[2]]


def _names(folder: Path, project: Project, globs: list[str]) -> list[str]:
    paths = []
    if not project.git and project.root in folder.parents:
        # Only a listing from the root knows the ignore rules above the folder.
        prefix = f"{folder.relative_to(project.root)}/"
        paths = [path.removeprefix(prefix) for path in list_files(project.root).paths if path.startswith(prefix)]
    paths = paths or list_files(folder).paths
    if not globs:
        return paths
    from pathspec import PathSpec

    everything = ["*"] * all(glob.startswith("!") for glob in globs)
    wanted = PathSpec(patterns(everything + sorted(globs, key=lambda glob: glob.startswith("!"))))
    if len(wanted) < len(everything + globs):
        raise ToolError("`glob` is not valid. Write one such as *.py or src/**/*.{ts,tsx}.")
    return [path for path in paths if wanted.match_file(path)]


def _fitting(lines: list[str], cap: int) -> list[str]:
    room = cap - _FOOTER_ROOM
    return [line for index, line in enumerate(lines) if (room := room - len(line) - 1) >= 0 or not index]
