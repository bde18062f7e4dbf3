"""Finding the commands that test and lint a project, from its files alone. Nothing of the project is run."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from talos.core.errors import TalosError
from talos.documents.text import read_text
from talos.workspace.project import Project

MAX_BYTES = 1_000_000
MAX_NAMES = 2_000
MAX_COMMANDS = 6

_TARGETS = ("test", "tests", "check", "lint", "typecheck")
_NODE_RUNNERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_PYTHON_RUNNERS = {"uv.lock": "uv run ", "poetry.lock": "poetry run ", "pdm.lock": "pdm run "}
_PYTHON_FILES = ("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "requirements.txt", "requirements-dev.txt")
_PYTHON_LINTERS = {
    "ruff check .": (r"^\[tool\.ruff", "ruff.toml", ".ruff.toml"),
    "flake8": (r"^\[flake8\]", ".flake8"),
    "mypy .": (r"^\[(tool\.)?mypy\]", "mypy.ini", ".mypy.ini"),
}
_MYPY_FILES = r"(?m)^\[(?:tool\.)?mypy\](?:\n(?!\[).*){0,50}?\n(files|packages) *="


class _Folder:
    """A folder's names, in lower case."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.names: dict[str, str] = {}
        with suppress(OSError), os.scandir(path) as entries:
            self.names = {entry.name.lower(): entry.name for entry in islice(entries, MAX_NAMES)}

    def has(self, *names: str) -> bool:
        return any(name in self.names for name in names)

    def text(self, *names: str) -> str:
        texts = []
        for name in filter(self.has, names):
            with suppress(TalosError):
                texts.append(read_text(self.path / self.names[name], MAX_BYTES))
        return "\n".join(texts)


def find_checks(project: Project) -> tuple[Path, list[str]]:
    """The commands of the nearest folder that has any, from the working folder up to the root, and that folder."""
    root = _Folder(project.root)
    for path in (project.cwd, *project.cwd.parents):
        folder = root if path == project.root else _Folder(path)
        commands = [*_recipes(folder), *_python(folder, root), *_node(folder, root), *_compiled(folder)]
        if commands or folder is root:
            break
    return folder.path, commands[:MAX_COMMANDS]


def _recipes(folder: _Folder) -> Iterator[str]:
    make, just = folder.text("gnumakefile", "makefile"), folder.text("justfile", ".justfile")
    targets = {name for line in re.findall(r"^(\w[\w .-]*):(?!:?=)", make, re.MULTILINE) for name in line.split()}
    recipes = re.findall(r"^@?([\w-]+)(?: [^:\n]*)?:(?!=)", just, re.MULTILINE)
    yield from (f"make {name}" for name in _TARGETS if name in targets)
    yield from (f"just {name}" for name in _TARGETS if name in recipes)


def _python(folder: _Folder, root: _Folder) -> Iterator[str]:
    config = folder.text(*_PYTHON_FILES)
    has_tests = folder.has("tests", "test") and (
        folder.has(*_PYTHON_FILES) or any(n.endswith(".py") for n in folder.names)
    )
    commands = []
    if "pytest" in config or folder.has("pytest.ini"):
        commands.append("pytest")
    elif folder.has("manage.py"):
        commands.append("python manage.py test")
    elif has_tests or (folder is root and any(re.fullmatch(r"test_.+\.py|.+_test\.py", name) for name in folder.names)):
        commands.append("python -m pytest")
    for command, (section, *files) in _PYTHON_LINTERS.items():
        if folder.has(*files) or re.search(section, config, re.MULTILINE):
            commands.append(command)
    if "mypy ." in commands and re.search(_MYPY_FILES, config + folder.text("mypy.ini", ".mypy.ini")):
        commands[-1] = "mypy"
    runner = next((runner for lock, runner in _PYTHON_RUNNERS.items() if folder.has(lock) or root.has(lock)), "")
    for command in commands:
        # An environment that exists needs no network, which a runner's sync would and the sandbox has not.
        installed = folder.has(".venv") and os.access(folder.path / ".venv/bin" / command.split()[0], os.X_OK)
        yield (".venv/bin/" if installed else runner) + command


def _node(folder: _Folder, root: _Folder) -> Iterator[str]:
    runner = next((runner for lock, runner in _NODE_RUNNERS.items() if folder.has(lock) or root.has(lock)), "npm")
    with suppress(ValueError, RecursionError):
        match json.loads(folder.text("package.json")):
            case {"scripts": dict(scripts)}:
                for name in _TARGETS:
                    if name in scripts and "no test specified" not in str(scripts[name]):
                        # `bun test` is bun's own runner, not the script.
                        yield f"{runner} test" if name == "test" and runner != "bun" else f"{runner} run {name}"


def _compiled(folder: _Folder) -> Iterator[str]:
    if folder.has("cargo.toml"):
        yield from ("cargo test", "cargo clippy")
    if folder.has("go.mod"):
        yield from ("go test ./...", "go vet ./...")
