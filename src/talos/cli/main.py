"""The `talos` command: opens the screen, or runs a prompt or a subcommand without it."""

import gc
import os
import sys
from argparse import Namespace
from importlib import import_module
from io import TextIOWrapper

from talos.cli.arguments import chat_options, parse
from talos.core.errors import TalosError

FAILED, WRONG_USAGE, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141


def main() -> int:
    # Imports make many objects and no garbage. Whoever takes over turns the collector on again.
    gc.disable()
    _prepare_streams()
    try:
        try:
            return _dispatch(parse(sys.argv[1:]))
        finally:
            sys.stdout.flush()  # also what --help left in the buffer
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return PIPE_CLOSED
    except (TalosError, OSError) as error:
        from talos.cli.output import note
        from talos.settings.options import UsageError

        note(f"talos: {error}")
        _discard_output()
        return WRONG_USAGE if isinstance(error, UsageError) else FAILED
    finally:
        gc.freeze()  # so that the interpreter does not go through every object as it exits


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed by the caller, as with `<&-`
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    if isinstance(sys.stdout, TextIOWrapper):
        # The C locale says nothing about the reader, and ASCII would lose every accent.
        sys.stdout.reconfigure(encoding="utf-8" if sys.stdout.encoding == "ascii" else None, errors="replace")


def _discard_output() -> None:
    """What a closed pipe or a full disk did not take would fail once more, and loudly, as Python exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _dispatch(args: Namespace) -> int:
    if args.command or args.print:
        from talos.cli.signals import run_until_signal

        module = import_module(f"talos.cli.commands.{args.command}" if args.command else "talos.cli.headless")
        # The agent is imported later still, so collections are made rare instead of waiting for that.
        gc.freeze()
        gc.set_threshold(100_000)
        gc.enable()
        result = module.run(args)
        return (result if result is None or isinstance(result, int) else run_until_signal(result)) or 0
    if not (sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()):
        from talos.settings.options import UsageError

        raise UsageError('The screen needs a terminal. In a pipe or a script, use: talos -p "PROMPT"')
    from talos.tui.launch import run

    return run({**chat_options(args), "resume": args.resume}, args.prompt, args.attach)
