"""Runs the installed `talos` as a shell would."""

import os
import subprocess
import sys
from pathlib import Path

TALOS = str(Path(sys.executable).with_name("talos"))
PATIENCE = 60


def environment():
    """With buffered output and cached bytecode, as users have them."""
    unset = ("PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE")
    kept = {name: value for name, value in os.environ.items() if name not in unset}
    return kept | {"PATH": f"{Path(TALOS).parent}{os.pathsep}{os.environ['PATH']}"}


def talos(*arguments, code=0, piped=""):
    command = [TALOS, *map(str, arguments)]
    done = subprocess.run(command, input=piped, capture_output=True, text=True, env=environment(), timeout=PATIENCE)
    assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
    return done


def start(*arguments):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([TALOS, *arguments], **pipes, text=True, env=environment())
