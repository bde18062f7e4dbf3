"""A project's instructions: one file for each folder, under one cap, of which the nearest is the last to be cut."""

import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from talos.context.preamble.imports import imported_paths
from talos.core.entries import Block, Notice
from talos.core.errors import TalosError
from talos.documents.display import one_line
from talos.documents.files import path_in
from talos.documents.text import read_decoded
from talos.workspace.files import DEPENDENCIES
from talos.workspace.project import Project
from talos.workspace.secrets import is_secret

MAX_BYTES = 5_000_000
IMPORT_DEPTH = 5
MAX_IMPORTS = 50
MAX_MENTIONS = 500

# Spellings are tried one by one, because listing a folder costs as much as the folder is large.
_NAMES = [
    name
    for stem in ("AGENTS", "CLAUDE")
    for name in (f"{stem}.md", f"{stem}.MD", f"{stem.title()}.md", f"{stem.lower()}.md")
]


@dataclass(frozen=True)
class Source:
    """A folder's file, or one that it imports."""

    name: str
    """Its path from the root."""
    text: str = ""
    fault: str = ""
    """Why it has no text, as a sentence."""
    doubts: tuple[str, ...] = ()


def instruction_blocks(project: Project, folders: Iterable[str], cap: int) -> tuple[list[Block], list[str]]:
    """For the root, the working folder, `folders` and all between them; and warnings for the user. Blocks."""
    wanted = {
        above for folder in (project.cwd, *map(project.root.joinpath, folders)) for above in _down(project, folder)
    }
    by_folder, warnings = _fit([_sources(project, folder) for folder in sorted(wanted, key=_depth)], cap)
    return [block for blocks in by_folder for block in blocks], warnings


def folder_instructions(
    project: Project, path: Path, known: Collection[str], cap: int
) -> tuple[list[Notice], list[str]]:
    """A notice for each folder on the way to `path` that has instructions, is not `known` and not in the preamble."""
    new = [
        folder
        for folder in _down(project, Path(os.path.realpath(project.cwd / path)))
        if not project.cwd.is_relative_to(folder)
        and _name(project, folder) not in known
        and DEPENDENCIES.isdisjoint(folder.relative_to(project.root).parts)
    ]
    by_folder, warnings = _fit([_sources(project, folder) for folder in new], cap)
    notices = [
        Notice("instructions", "\n\n".join(block.text for block in blocks), _name(project, folder))
        for folder, blocks in zip(new, by_folder, strict=True)
        if blocks
    ]
    return notices, warnings


def _depth(folder: Path) -> tuple[int, Path]:
    return len(folder.parts), folder


def _name(project: Project, path: Path) -> str:
    return path.relative_to(project.root).as_posix()


def _down(project: Project, path: Path) -> list[Path]:
    """The root, and each step from there to `path`. Nothing for a path outside the project."""
    steps = [path, *path.parents][::-1]
    return steps[steps.index(project.root) :] if project.root in steps else []


def _sources(project: Project, folder: Path) -> list[Source]:
    for name in _NAMES:
        if os.path.lexists(f"{folder}/{name}"):
            path = folder / name
            source = _read(project, path, _name(project, path))
            real = Path(os.path.realpath(path))
            if "claude.md" in (name.lower(), real.name.lower()) and source.text:
                return [source, *islice(_imports(project, real, source, {real}, IMPORT_DEPTH), MAX_IMPORTS)]
            if source.text or source.fault:
                return [source]
    return []


def _read(project: Project, path: Path, name: str) -> Source:
    name = one_line(name)
    real = Path(os.path.realpath(path))
    try:
        if not real.is_relative_to(project.root):
            return Source(name, fault=f"{name} lies outside the project.")
        if ".git" in real.relative_to(project.root).parts or is_secret(path):
            return Source(name, fault=f"{name} may hold secrets.")
        found = read_decoded(real, MAX_BYTES, name)
        return Source(name, found.text.rstrip(), doubts=tuple(found.doubts(name)))
    except TalosError as error:
        return Source(name, fault=str(error))


def _imports(project: Project, path: Path, source: Source, seen: set[Path], depth: int) -> Iterator[Source]:
    for written in islice(imported_paths(source.text), MAX_MENTIONS):
        target = path_in(path.parent, written)
        if not os.path.isfile(target) or (real := Path(os.path.realpath(target))) in seen:  # noqa: PTH113
            continue
        seen.add(real)
        name = _name(project, real) if real.is_relative_to(project.root) else written
        if not depth:
            yield Source(one_line(name), fault=f"{one_line(name)} is more than {IMPORT_DEPTH} imports deep.")
        elif (found := _read(project, target, name)).text or found.fault:
            yield found
            yield from _imports(project, real, found, seen, depth - 1)


def cut(text: str, room: int) -> str:
    """The whole lines from the start that fit in `room` bytes."""
    data = text[: room + 1].encode()
    return text if len(data) <= room else data[: max(data.rfind(b"\n", 0, room + 1), 0)].decode()


def _fit(by_folder: list[list[Source]], cap: int) -> tuple[list[list[Block]], list[str]]:
    """The last folder takes what it needs first, and within a folder its own file comes before what that imports."""
    fitted: list[list[Block]] = []
    warnings: list[str] = []
    room = cap
    for sources in reversed(by_folder):
        fitted.insert(0, [])
        for source in sources:
            kept = cut(source.text, room)
            # What a cut leaves over would give the next file no more than a scrap.
            room = room - len(kept.encode()) if kept == source.text else 0 if kept else room
            text, warning = _declare(source, kept, cap)
            fitted[0].append(Block("instructions", source.name, text))
            warnings += filter(None, (warning, *source.doubts))
    return fitted, warnings


def _declare(source: Source, kept: str, cap: int) -> tuple[str, str]:
    """What the model reads, and what the user is told."""
    name, way_out = source.name, "Shorten the instructions, or raise context.instructions_cap or the window."
    if source.fault:
        body, warning = f"[Left out: {source.fault}]", f"Instructions left out: {source.fault}"
    elif kept == source.text:
        body, warning = kept, ""
    elif kept:
        line = kept.count("\n") + 2
        body = f"{kept}\n[Cut for length. To go on, read {name} from line {line}.]"
        warning = f"{name} was cut at line {line}: instructions are capped at {cap:,} bytes. {way_out}"
    else:
        body = f"[Left out for length. Read {name} if you need it.]"
        warning = f"{name} was left out: instructions are capped at {cap:,} bytes. {way_out}"
    return f'<instructions file="{name}">\n{body}\n</instructions>', warning
