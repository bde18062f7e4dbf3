"""Feeds the parsers of talos text made of the pieces that mean something to them. Only `TalosError` may come of it.

python -m bench.fuzz [--seed 1] [--cases 5000] [TARGET ...]

One case in fifty repeats a few pieces up to the longest input that the parser takes, to show time that grows too fast.
Nothing that is parsed as a command is run.
"""

import argparse
import asyncio
import inspect
import json
import os
import random
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from talos import Chat
from talos.agent import grooming
from talos.agent.toolbox import Toolbox
from talos.context.preamble.checks import find_checks
from talos.context.preamble.imports import imported_paths
from talos.core.errors import TalosError
from talos.core.tools import Grant, Runs
from talos.documents.display import safe, well_formed
from talos.settings.load import load_settings
from talos.tools.hints import sandbox_hint
from talos.workspace.commands import fill
from talos.workspace.files import list_files
from talos.workspace.headers import split_header
from talos.workspace.masking import file_values, mask_shapes
from talos.workspace.mentions import find_mentions, mention_at
from talos.workspace.policy import Policy
from talos.workspace.secrets import is_secret
from tests.store.seeding import seed

SLOW_SECONDS = 1
"""Of CPU, for one case."""
COMMON = [
    *" \n\t\r\0\x1b\x1f\\/\"'`.,:;-_*?#~!=$%+^|&<>()[]{}@aZ019é\u0301ß日😀\ufeff\u202e\udcff²٣İ",
    *("\r\n", "..", "a.txt", "word", "9" * 30, "x" * 300),
]
VALUES = [None, True, 0, 1, -1, 2, 10**30, -(10**30), 1e308, 0.5, float("nan"), float("inf"), "", "1", [], ["a", 1], {}]


class Target(NamedTuple):
    run: Callable[[str], object]
    pieces: str
    """Beside the common ones, set apart by `¦`."""
    longest: int = 100_000


def targets(chat: Chat, chance: random.Random) -> dict[str, Target]:
    root = chat.project.root
    toolbox = Toolbox(chat._session, chat.extensions.tool)

    def saved(name: str, then: Callable[[], object]) -> Callable[[str], object]:
        def run(text: str) -> object:
            (path := root / name).write_bytes(os.fsencode(text))
            try:
                return then()
            finally:
                path.unlink()

        return run

    async def raw_arguments(text: str) -> None:
        await toolbox.find(chance.choice(toolbox.specs).name).prepare(well_formed(text))

    async def call(text: str) -> None:
        """Well-formed JSON with any values. A call is carried out if it names nothing outside the scratch project."""
        spec = chance.choice(toolbox.specs)
        names = [name for name in spec.parameters["properties"] if chance.random() < 0.8]
        usual = {"path": "a.txt", "old": "word", "new": "other", "offset": 1, "limit": 5, "all": True, "id": "2"}
        usual |= {"pattern": "word", "glob": "*.txt", "scope": "project", "name": "n", "text": "t", "query": ""}
        given = {name: chance.choice([text, chance.choice(VALUES), *[usual.get(name, text)] * 3]) for name in names}
        action = await toolbox.find(spec.name).prepare(json.dumps(given))
        if spec.name not in ("shell", "write", "edit") and getattr(action.effect, "path", root).is_relative_to(root):
            await action.run(Grant(2_000, print))

    async def query(text: str) -> None:
        await chance.choice([chat.library, chat.memory, chat.chats]).search(text)

    async def mentions(text: str) -> None:
        mention_at(text, chance.randint(0, len(text)))
        # Not gathered: a path that leads out of the scratch project is looked up, and never read.
        list(find_mentions(text, [root]))
        await chat.attachments.dropped(text)

    def command(text: str) -> None:
        Policy("workspace", root, root, list).judge(Runs(well_formed(text)))

    settings = lambda: load_settings(root, {})  # noqa: E731
    json_pieces = '{"¦":¦","¦"}¦null¦true¦1e999¦NaN¦\\u¦\\ud800¦```json'
    return {
        "arguments": Target(raw_arguments, f'{json_pieces}¦"path":¦"steps":¦"arguments":¦"command":¦"id":'),
        "calls": Target(call, "**¦{a,b}¦[x] ¦[>]¦(?i)¦\\b¦(a+)+¦d1.¦m1¦c1.¦#2¦1:2¦:(¦!"),
        "shell": Target(
            command, "cat ¦git ¦cd ¦ls ¦find ¦sed -n ¦ && ¦$(¦2>&1¦<<E¦--file=¦ -r¦npm run ¦uv run ", 4_000
        ),
        "mentions": Target(mentions, '@a.txt¦ @¦@"¦:1-¦#L2¦```¦~~~¦file://¦~/¦\\ ¦%ff¦%00'),
        "templates": Target(lambda text: fill(text, text[::-1]), "$1¦$0¦$ARGUMENTS¦[1]¦$@¦${@:¦2}¦@$1"),
        "headers": Target(
            lambda text: split_header(f"---\ndescription: {text}\n---\n", "SKILL.md"),
            "---\n¦name: ¦\n  ¦|\n¦>-¦&a ¦*a¦!!python/name:¦\\x¦\\U¦\\ud800¦- ¦? ",
        ),
        "imports": Target(lambda text: list(imported_paths(text)), " @¦```¦``¦~~~¦\\ "),
        "queries": Target(query, " AND ¦ OR ¦NEAR(¦NOT ¦text:¦camelCase¦连接池¦ﬁ¦㍿¦ͅ", 1_000),
        "grooming": Target(lambda text: grooming.changes(text, []), f'{json_pieces}¦"merge":¦"remove":¦[]'),
        "output": Target(
            lambda text: (safe(mask_shapes(text)), sandbox_hint("", text)),
            "\x1b[¦\x1b]¦\x07¦://¦sk-¦KEY=¦PRIVATE KEY-----¦\\n¦ghp_¦.git/¦keyerror: '",
            400_000,
        ),
        ".env": Target(saved(".env", lambda: file_values(root / ".env")), "KEY=¦export ¦://¦token¦a1b2c3d4", 1_000_000),
        ".npmrc": Target(saved(".npmrc", lambda: is_secret(root / ".npmrc")), "auth¦token¦_key", 1_000_000),
        "config.toml": Target(
            saved(".talos/config.toml", settings),
            'model = ¦permission = ¦"a/b"¦\n[context]\n¦\n[providers.a]\n¦\n[mcp.a]\n¦\n[personas.a]\n¦context.'
            "¦window = ¦persona = ¦keys.¦dialect.¦{}¦[]¦nan¦1979-05-27¦true",
            1_000_000,
        ),
        ".mcp.json": Target(saved(".mcp.json", settings), f'{json_pieces}¦{{"mcpServers":{{"a":{{¦}}}}}}', 1_000_000),
        **{
            name: Target(saved(name, lambda: find_checks(chat.project)), pieces, 1_000_000)
            for name, pieces in {
                "Makefile": "test¦:=¦.PHONY",
                "justfile": "test¦:=",
                "pyproject.toml": "[tool.mypy]\n¦files =",
                "package.json": f'{json_pieces}¦{{"scripts":',
            }.items()
        },
        ".gitignore": Target(saved(".gitignore", lambda: list_files(root)), "**¦/**/¦*a¦[!¦[[:alpha:]]", 10_000),
    }


def texts(target: Target, chance: random.Random, cases: int) -> Iterator[str]:
    own = target.pieces.split("¦")

    def text(most: int) -> str:
        return "".join(chance.choice(chance.choice([own, COMMON])) for _ in range(chance.randint(1, most)))

    for number in range(1, cases + 1):
        if number % 50:
            yield text(12)
        else:
            start, repeated, end = text(2), text(2), text(2)
            times = (target.longest - len(start + end)) // len(repeated.encode(errors="replace"))
            yield start + repeated * times + end


async def fuzz(root: Path, seed_number: int, cases: int, names: list[str], slow: float = SLOW_SECONDS) -> list[str]:
    """A line for each kind of failure, with its first case."""
    chance, failures = random.Random(seed_number), {}
    (root / ".talos").mkdir()
    (root / "a.txt").write_text("a word, camelCase and 连接池\n" * 50)
    async with await Chat.open(root) as chat:
        await chat.facts.add("A word.")
        await seed(chat._session.db, root, "a word", "camelCase", chat=chat.id)
        await asyncio.gather(chat.library.add("a.txt"), chat.memory.add("a word"), chat.chats.index())
        for name, target in targets(chat, chance).items():
            for text in texts(target, chance, cases) if name in names or not names else ():
                began, cause = time.process_time(), ""
                try:
                    with suppress(TalosError):
                        if inspect.isawaitable(result := target.run(text)):
                            await result
                except Exception as error:
                    cause = f"{type(error).__name__} {str(error)[:30]}"
                if cause := cause or "slow" * (time.process_time() - began > slow):
                    failures.setdefault((name, cause), f"{name}: {cause}: {text[:120]!a} ({len(text):,} characters)")
    return list(failures.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=int, default=5_000, help="for each target")
    parser.add_argument("names", nargs="*", metavar="TARGET")
    args = parser.parse_args()
    warnings.simplefilter("error")  # one would be printed over the screen
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as project:
        os.environ |= {"HOME": home, "TALOS_HOME": home, "TALOS_OFFLINE": "1"}
        failures = asyncio.run(fuzz(Path(project).resolve(), args.seed, args.cases, args.names))
    print(*failures or ["No failures."], sep="\n")
    return int(bool(failures))


if __name__ == "__main__":
    raise SystemExit(main())
