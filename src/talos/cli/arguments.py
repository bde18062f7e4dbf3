"""The flags, and telling a subcommand from a prompt. It runs before the first paint, so it imports little."""

import argparse
from collections.abc import Callable
from importlib import import_module
from typing import Any, NoReturn

from talos.cli.commands import COMMANDS

SETTINGS = {
    "model": ("PROVIDER/NAME", "the model, such as ollama/qwen3"),
    "base_url": ("URL", "the provider's address, up to and including /v1 where it has one"),
    "window": ("TOKENS", "the model's window, such as 32768 or 200k"),
    "permission": ("MODE", "read-only, ask, workspace or full"),
    "persona": ("NAME", "a persona from the settings"),
    "effort": ("LEVEL", "how hard a reasoning model thinks, such as low, medium or high"),
}
PERMISSIONS = ("read-only", "ask", "workspace", "full")

_EXAMPLES = """\
examples:
  talos                                   open a new chat in this project
  talos -c                                continue the latest chat
  talos "fix the failing test"            open a chat and send that
  git diff | talos -p "review this"       print the answer and exit
  talos -p --json --max-turns 20 "..."    print events as JSON lines
  talos facts add "Never push to main"    keep a fact through every compaction
  talos -- undo the last commit           send a prompt that starts like a command

Each setting is also a variable: TALOS_MODEL, TALOS_BASE_URL, and so on.
`talos COMMAND --help` describes a command.
Exit codes: 0 done, 1 failed, 2 wrong usage, 130 interrupted."""


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**{"allow_abbrev": False, "formatter_class": argparse.RawDescriptionHelpFormatter, **options})

    def error(self, message: str) -> NoReturn:
        from talos.documents.display import visible

        self.exit(2, visible(f"{self.prog}: {message}\n`{self.prog} --help` shows the usage.\n"))


def chat_options(args: argparse.Namespace) -> dict[str, Any]:
    """The flags that are settings, as `Chat.open` and `load_settings` take them."""
    return {name: getattr(args, name) for name in SETTINGS}


def whole_number(text: str) -> int:
    """For `type=`: an id or a count, which SQLite can hold."""
    if not (text.isascii() and text.isdigit() and len(text) < 16):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def add_actions(parser: argparse.ArgumentParser) -> Callable[[str, str], argparse.ArgumentParser]:
    """Gives a function that adds an action by its name and help. `args.action` is "list" where none is named."""
    actions = parser.add_subparsers(dest="action", title="actions", metavar="ACTION")
    parser.set_defaults(action="list", json=False)
    return lambda name, text: actions.add_parser(name, help=text, description=text)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print("talos", version("talos-context"))
        parser.exit()


def _positive(text: str) -> int:
    if number := whole_number(text):
        return number
    raise argparse.ArgumentTypeError("it should be 1 or more")


def _dollars(text: str) -> float:
    try:
        if 0 < (amount := float(text.removeprefix("$"))) < float("inf"):
            return amount
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not an amount above zero, such as 0.50")


def _add_settings(parser: argparse.ArgumentParser, *, shown: bool) -> None:
    group = parser.add_argument_group("settings")
    for name, (metavar, text) in SETTINGS.items():
        choices = PERMISSIONS if name == "permission" else None
        flag = f"--{name.replace('_', '-')}"
        group.add_argument(flag, metavar=metavar, choices=choices, help=text if shown else argparse.SUPPRESS)


def main_parser() -> Parser:
    commands = "".join(f"  {name:<13}{text}\n" for name, text in COMMANDS.items())
    parser = Parser(
        prog="talos",
        usage="talos [OPTIONS] [PROMPT]\n       talos [OPTIONS] COMMAND ...",
        description="A terminal coding agent that shows what the model reads.",
        epilog=f"commands:\n{commands}\n{_EXAMPLES}",
    )
    add = parser.add_argument
    add("--version", action=_Version, nargs=0, help="print the version and exit")
    which = parser.add_mutually_exclusive_group().add_argument
    which("-c", "--continue", dest="resume", action="store_const", const="latest", help="continue the latest chat")
    which("-r", "--resume", nargs="?", const=[], type=_positive, metavar="ID", help="continue chat ID, or pick one")
    add("--attach", action="append", default=[], metavar="PATH", help="attach a file; repeatable")
    _add_settings(parser, shown=True)
    add = parser.add_argument_group("without the screen").add_argument
    add("-p", "--print", action="store_true", help="print the answer and exit; piped input is attached")
    add("--json", action="store_true", help="print events as JSON lines instead of the answer")
    add("--max-turns", type=_positive, metavar="N", help="stop after N requests to the model")
    add("--max-cost", type=_dollars, metavar="DOLLARS", help="stop once the run has cost this much")
    return parser


def configure_command(name: str, parser: argparse.ArgumentParser) -> None:
    module = import_module(f"talos.cli.commands.{name}")
    parser.description = module.__doc__
    module.configure(parser)


def parse(argv: list[str]) -> argparse.Namespace:
    """`command` is a subcommand's name, or None, and then `prompt` is set. Exits on wrong usage and on `--help`."""
    place = _first_word(argv)
    if place is not None and argv[place] in COMMANDS:
        # Subcommands act on the latest chat anyway. After the name, what starts with -c or -r may be text.
        before = ["--resume" if word == "-r" else word for word in argv[:place] if word not in ("-c", "--continue")]
        return _parse_command(argv[place], before + argv[place + 1 :])
    parser = main_parser()
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    end = argv.index("--") if "--" in argv else len(argv)
    args = parser.parse_intermixed_args(argv[:end])
    args.command, args.prompt = None, " ".join(args.words + argv[end + 1 :])
    if place is not None and (meant := _mistyped_command(argv[place])):
        parser.error(f"did you mean `talos {meant}`? To send it as a prompt: talos -- {argv[place]} ...")
    if not args.print and (args.json or args.max_turns or args.max_cost):
        parser.error("--json, --max-turns and --max-cost go with -p")
    if args.resume == []:
        if args.print:
            parser.error("with -p, --resume needs an ID. `talos chats list` shows them, and -c takes the latest")
        args.resume = "pick"
    return args


def _first_word(argv: list[str]) -> int | None:
    """Where the first argument is that is no flag or flag's value. With `-p`, and after `--`, all is prompt."""
    with_value = {f"--{name.replace('_', '-')}" for name in (*SETTINGS, "resume", "attach", "max_turns", "max_cost")}
    for place, word in enumerate(argv):
        if word in ("--", "-p", "--print", "-cp", "-pc"):
            break
        if not word.startswith("-") and (place == 0 or argv[place - 1] not in {*with_value, "-r"}):
            return place if word in COMMANDS or not {"-p", "--print"} & set(argv) else None
    return None


def _mistyped_command(word: str) -> str | None:
    if len(word) > 15 or " " in word:
        return None
    from difflib import get_close_matches

    return {"help": "--help", "version": "--version"}.get(word) or next(
        iter(get_close_matches(word, COMMANDS, 1, cutoff=0.85)), None
    )


def _parse_command(name: str, argv: list[str]) -> argparse.Namespace:
    """The settings and `--resume ID` are taken out first, so that they may stand anywhere on the line."""
    shared = Parser(prog=f"talos {name}", add_help=False)
    _add_settings(shared, shown=False)
    shared.add_argument("--resume", type=_positive)
    args, rest = shared.parse_known_args(argv)
    parser = Parser(prog=f"talos {name}", epilog="It also takes the settings of `talos --help`, and --resume ID.")
    configure_command(name, parser)
    if extra := parser.parse_known_args(rest, args)[1]:
        parser.error(f"it does not take {' '.join(extra)}. To send this as a prompt: talos -- {name} ...")
    args.command = name
    return args
