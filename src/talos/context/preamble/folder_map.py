"""The folder map: a project's shape, as folders with their file counts and the key files at its top."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field

from talos.documents.display import one_line
from talos.workspace.files import Overview

TOP_FILES = 12
NAME_LENGTH = 80

_KEY_FILE = re.compile(
    r"(readme|agents|claude|contributing|pyproject|setup|requirements|package|cargo|go|makefile|justfile|cmakelists"
    r"|dockerfile|compose|pom|build|gemfile|tsconfig|main|index|app|manage)(\.\w+)?",
    re.IGNORECASE,
)


@dataclass
class _Folder:
    """The files below a folder are a run of the sorted paths, so counting them takes a search and no pass."""

    prefix: str
    label: str
    start: int
    end: int
    depth: int
    counted: bool
    folders: list["_Folder"] = field(default_factory=list)

    @property
    def line(self) -> str:
        return " " * (self.depth - 1) + _shown(self.label) + (f" {self.end - self.start}" if self.counted else "")

    def lines(self, depth: int) -> list[str]:
        below = [line for folder in self.folders for line in folder.lines(depth)] if self.depth < depth else []
        return [self.line, *below] if self.depth else below


def folder_map(overview: Overview, cap: int) -> str:
    """At most `cap` characters, or the few that it takes to say that nothing fits."""
    paths, complete, unopened = overview.files.paths, overview.files.complete, overview.files.unopened
    paths = sorted([*paths, *unopened]) if unopened else paths
    if not paths:
        return "<map>\nNo files.\n</map>"
    top = _Folder("", "", 0, len(paths), 0, counted=complete)
    files = _open(top, paths)
    count = f"{len(paths)} {'tracked ' if overview.tracked_only else ''}file{'s' * (len(paths) > 1)}"
    head = [f"{count}." if complete else "Too many files to count; deeper folders may be missing."]
    head += _top_files(files, cap // 4)
    room = cap - len(_wrap([*head, "[Folders below level 00 are left out.]"]))
    level, depth = top.folders, 0
    while level and (size := sum(len(folder.line) + 1 for folder in level)) <= room:
        room, depth = room - size, depth + 1
        for folder in level:
            _open(folder, paths)
        level = [inner for folder in level for inner in folder.folders]
    if level and not depth:
        return _wrap(head + _largest(level, room))
    return _wrap(head + top.lines(depth) + ([f"[Folders below level {depth} are left out.]"] if level else []))


def _wrap(lines: list[str]) -> str:
    return "\n".join(["<map>", *lines, "</map>"])


def _shown(name: str) -> str:
    return one_line(name if len(name) <= NAME_LENGTH else f"{name[:30]}...{name[-40:]}")


def _open(folder: _Folder, paths: list[str]) -> list[str]:
    """Fills in its folders, and returns its own files."""
    files, at, skip = [], folder.start, len(folder.prefix)
    while at < folder.end:
        slash = paths[at].find("/", skip)
        if slash < 0:
            files.append(paths[at])
            at += 1
            continue
        end = bisect_left(paths, paths[at][:slash] + "0", at, folder.end)  # "0" is the character after "/"
        # A folder that holds nothing but one folder shares its line, as in src/main/java/.
        while (deeper := paths[at].find("/", slash + 1)) > 0 and paths[end - 1].startswith(paths[at][: deeper + 1]):
            slash = deeper
        prefix = paths[at][: slash + 1]
        folder.folders.append(_Folder(prefix, prefix[skip:], at, end, folder.depth + 1, folder.counted))
        at = end
    return files


def _top_files(files: list[str], room: int) -> list[str]:
    ranked = sorted(files, key=lambda name: 0 if _KEY_FILE.fullmatch(name) else 2 if name[0] == "." else 1)
    shown: list[str] = []
    for name in map(_shown, ranked[:TOP_FILES]):
        if (room := room - len(name) - 2) >= 0:
            shown.append(name)
    more = [f"{len(files) - len(shown)} more"] if len(shown) < len(files) else []
    return [", ".join(shown + more)] if shown else []


def _largest(folders: list[_Folder], room: int) -> list[str]:
    """Where even the first level is too long, its largest folders tell more than none would."""
    lines = []
    for folder in sorted(folders, key=lambda each: each.start - each.end):
        if (room := room - len(folder.line) - 1) < 0:
            break
        lines.append(folder.line)
    return [*sorted(lines), f"[{len(folders) - len(lines)} more folders are left out.]"]
