"""What the command line prints: results on stdout, the rest on stderr, and never a control code."""

import json
import sys
from collections.abc import Iterable, Sequence

import msgspec

from talos.core.errors import TalosError
from talos.documents.display import one_line, safe


def out(text: str = "") -> None:
    """A result, ending in one newline. Raises `BrokenPipeError` once the reader has gone, which ends the command."""
    sys.stdout.write(safe(text).removesuffix("\n") + "\n")
    sys.stdout.flush()


def note(text: str) -> None:
    """Progress, a warning or an error. A reader of these that has gone stops nothing."""
    try:
        print(safe(text), file=sys.stderr, flush=True)
    except OSError:
        sys.stderr = None


def out_json(value: object) -> None:
    """One line of JSON, from anything that msgspec encodes. It is ASCII, so it holds no control code."""
    out(json.dumps(msgspec.to_builtins(value, enc_hook=str), separators=(",", ":")).replace("\x7f", "\\u007f"))


def table(rows: Iterable[Sequence[object]], header: Sequence[str] = (), right: Sequence[int] = ()) -> None:
    """Aligned columns. Integers get separators, and their columns, like those in `right`, align right."""
    body = list(rows)
    numeric = {*right, *(column for row in body for column, cell in enumerate(row) if type(cell) is int)}
    lines = [[f"{cell:,}" if type(cell) is int else one_line(str(cell)) for cell in row] for row in body]
    if not lines:
        return
    lines = [list(header), *lines] if header else lines
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]

    def padded(column: int, cell: str) -> str:
        gap = " " * (widths[column] - _width(cell))
        return gap + cell if column in numeric else cell + gap

    out("\n".join("  ".join(padded(*each) for each in enumerate(line)).rstrip() for line in lines))


def _width(text: str) -> int:
    from rich.cells import cell_len

    return cell_len(text)


def confirm(question: str) -> bool:
    """Asks on the terminal, and no is the default. A command that asks offers `--yes` for scripts."""
    if not sys.stdin.isatty():
        raise TalosError(f"{question} There is no terminal to ask on; pass --yes to go ahead.")
    print(safe(question), "[y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
