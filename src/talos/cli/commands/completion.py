"""Print a completion script for your shell.

talos completion bash > ~/.local/share/bash-completion/completions/talos
talos completion zsh > "${fpath[1]}/_talos"
"""

from argparse import ArgumentParser, Namespace

import shtab

from talos.cli.arguments import configure_command, main_parser
from talos.cli.commands import COMMANDS
from talos.cli.output import out


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=shtab.SUPPORTED_SHELLS)


def run(args: Namespace) -> None:
    out(shtab.complete(whole_parser(), args.shell))


def whole_parser() -> ArgumentParser:
    """The flags and every subcommand in one parser, which costs too many imports to build on each launch."""
    parser = main_parser()
    commands = parser.add_subparsers(prog="talos")
    for name, text in COMMANDS.items():
        configure_command(name, commands.add_parser(name, help=text))
    _complete_paths(parser)
    return parser


def _complete_paths(parser: ArgumentParser) -> None:
    for action in parser._actions:
        if action.metavar in ("PATH", "FILE"):
            vars(action)["complete"] = shtab.FILE
        elif isinstance(action.choices, dict):
            for inner in action.choices.values():
                _complete_paths(inner)
