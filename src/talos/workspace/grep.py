"""Searching the text of files with `git grep`, which is threaded, obeys ignore rules, and needs no repository."""

import asyncio
import os
import re
import signal
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from talos.core.errors import ToolError
from talos.workspace.files import DEPENDENCIES
from talos.workspace.git import Git, GitError
from talos.workspace.project import find_project
from talos.workspace.secrets import is_secret

TIMEOUT = 60
MAX_LINE = 300

_OPTIONS = (
    "--no-index",
    "--exclude-standard",
    "--no-textconv",
    "--no-color",
    "--no-full-name",
    "-I",
    "-n",
    "--column",
    "-z",
    "-P",
)


class BadPattern(ToolError):
    pass


class Hit(NamedTuple):
    path: str
    line: int
    text: str
    """Of a long line, the part around the match."""


async def grep(pattern: str, folder: Path, root: Path, globs: Sequence[str], limit: int) -> list[Hit]:
    """The first hits below the folder, less those in secret files. `root` is the project's."""
    paths = [f":(glob,exclude){glob[1:]}" if glob.startswith("!") else f":(glob){glob}" for glob in globs]
    with TemporaryDirectory(prefix="talos-") as scratch:
        environment = await asyncio.to_thread(_environment, folder, root, Path(scratch))
        return await _run(pattern, paths, folder, environment, limit)


async def grep_text(pattern: str, text: str, limit: int) -> list[Hit]:
    with TemporaryDirectory(prefix="talos-") as scratch:
        await asyncio.to_thread(Path(scratch, "talos-text").write_bytes, text.encode())
        return await _run(pattern, [], Path(scratch), os.environ | {"GIT_DIR": os.devnull}, limit)


def _environment(folder: Path, root: Path, scratch: Path) -> dict[str, str]:
    """Outside git, an empty repository stands in, so that the ignore rules of the folders above still hold."""
    project = find_project(folder)
    git = Git(project.root if project.git or not folder.is_relative_to(root) else root)
    for name in ("objects", "refs", "info"):
        (scratch / name).mkdir()
    (scratch / "HEAD").write_text("ref: refs/heads/main\n")
    (scratch / "info/exclude").write_text("".join(f"{name}/\n" for name in (".*", *DEPENDENCIES)))
    stand_in = {"GIT_DIR": str(scratch)}
    git.environment |= {} if project.git else stand_in
    with suppress(GitError):
        # A folder that is itself ignored was asked for by name, so it counts as a project of its own.
        if folder != git.root and git.run("check-ignore", "--no-index", str(folder)):
            return git.environment | stand_in | {"GIT_WORK_TREE": str(folder)}
    return git.environment


async def _run(pattern: str, paths: list[str], folder: Path, environment: Mapping[str, str], limit: int) -> list[Hit]:
    # Git ends a line at LF, so in a CRLF file a CR stands before the end.
    pattern = re.sub(r"(?<![\\\[])\$(?=$|[|)])", r"\\r?$", pattern)
    process = await asyncio.create_subprocess_exec(
        *(word.encode() for word in ("git", "grep", *_OPTIONS, "-e", pattern, "--", *paths)),
        cwd=folder,
        env={**environment, "LC_ALL": "C.UTF-8"},
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        limit=1 << 20,
    )
    assert process.stdout and process.stderr
    complaints = asyncio.create_task(process.stderr.read())
    hits: list[Hit] = []
    pending: list[bytes] = []
    try:
        async with asyncio.timeout(TIMEOUT):
            while len(hits) < limit and (data := await process.stdout.read(1 << 20)):
                whole, newline, rest = data.rpartition(b"\n")
                if newline:
                    found = _hits(b"".join([*pending, whole]), folder, limit - len(hits))
                    hits += await asyncio.to_thread(list, found)
                    pending = []
                pending.append(rest)
    except TimeoutError:
        raise ToolError(f"The search took more than {TIMEOUT} s. Narrow the path or simplify the pattern.") from None
    finally:
        if not process.stdout.at_eof():
            with suppress(ProcessLookupError):
                os.kill(process.pid, signal.SIGKILL)
        await process.stdout.read()
        complaint = (await complaints).decode(errors="replace").strip()
        await process.wait()
    if process.returncode == 128:
        cause = complaint.rpartition("': ")[2]
        raise BadPattern(cause) if "-e option" in complaint else ToolError(f"The search failed: {complaint[-300:]}")
    return hits


def _hits(output: bytes, folder: Path, limit: int) -> Iterator[Hit]:
    secret: dict[bytes, bool] = {}
    for match in re.finditer(rb"([^\0]+)\0(\d+)\0(\d+)\0([^\n]*)\n?", output):
        path, line, column, text = match.groups()
        if path not in secret:
            secret[path] = is_secret(folder / os.fsdecode(path))
        if secret[path]:
            continue
        start = max(int(column) - MAX_LINE // 3, 0) if len(text) > MAX_LINE else 0
        shown = text[start : start + MAX_LINE].decode("utf-8-sig", "replace").rstrip("\r")
        yield Hit(os.fsdecode(path), int(line), "…" * bool(start) + shown + "…" * (len(text) > start + MAX_LINE))
        if not (limit := limit - 1):
            return
