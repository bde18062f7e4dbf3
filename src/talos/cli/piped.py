"""Reading what is piped in."""

import select
import sys

from talos.cli.output import note
from talos.core.errors import TalosError

MAX_BYTES = 10_000_000
PATIENCE_SECONDS = 3


def read_piped() -> bytes:
    """All of standard input, or nothing if that is a terminal. It waits for a slow writer, and says so."""
    if sys.stdin.isatty():
        return b""
    if not select.select([sys.stdin], [], [], PATIENCE_SECONDS)[0]:
        note("Waiting for standard input. If none is coming, run talos with </dev/null.")
    data = sys.stdin.buffer.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise TalosError(f"Standard input has more than {MAX_BYTES:,} bytes. Pipe in less, as with `tail`.")
    return data
