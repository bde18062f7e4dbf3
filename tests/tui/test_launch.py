"""The installed command, on a real pseudo-terminal."""

import os
import re
import select
import signal
import subprocess
import sys
import termios
import threading
import time

import pytest

START = (
    "import fcntl, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0); "
    "from talos.cli.main import main; sys.exit(main())"
)


class Terminal:
    def __init__(self, arguments, environment):
        self.master, self.slave = os.openpty()
        termios.tcsetwinsize(self.slave, (40, 120))
        self.modes, self.output = termios.tcgetattr(self.slave), b""
        environment = os.environ | {"TERM": "xterm-256color", "TERM_PROGRAM": ""} | environment
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.slave)
        command = [sys.executable, "-c", START, *arguments]
        self.process = subprocess.Popen(command, env=environment, start_new_session=True, **streams)

    def type(self, text):
        os.write(self.master, text.encode())

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.output[-3000:]
            if select.select([self.master], [], [], 0.005)[0]:
                self.output += os.read(self.master, 1 << 16)

    def see(self, text):
        self.until(lambda: text.encode() in self.output)

    def end(self):
        self.until(lambda: self.process.poll() is not None and not select.select([self.master], [], [], 0)[0])
        return self.process.returncode


@pytest.fixture
def launch(server, project):
    terminals = []

    def launched(*arguments, **environment):
        terminals.append(Terminal(arguments, environment))
        return terminals[-1]

    yield launched
    for terminal in terminals:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.slave)
        if terminal.master is not None:
            os.close(terminal.master)


def test_a_message_typed_before_the_first_frame_is_sent_and_quitting_says_how_to_resume(launch, server):
    terminal = launch()
    terminal.until(lambda: not termios.tcgetattr(terminal.slave)[3] & termios.ECHO)
    terminal.type("earlx\x7fy 語\r")
    terminal.see("Done.")
    assert server.requests[0].last.endswith("early 語")
    terminal.type("\x11")
    assert terminal.end() == 0
    assert terminal.output.rstrip().endswith(b"talos --resume 1")
    assert termios.tcgetattr(terminal.slave) == terminal.modes


def test_the_first_frame_needs_neither_the_agent_nor_anything_heavy():
    program = "import sys, talos.tui.app, talos.tui.driver; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    heavy = (
        r"talos\.(agent|core\.messages|tui\.panel|tui\.transcript\.view)|httpx|pydantic|markdown_it|pygments|sqlite3"
    )
    assert [name for name in loaded if re.match(heavy, name)] == []


def test_a_draft_survives_a_kill(launch, home):
    terminal = launch()
    terminal.type("precious words")
    terminal.until(lambda: any(b"words" in path.read_bytes() for path in home.glob("talos/drafts/*.json")))
    terminal.process.kill()
    terminal.end()
    launch().see("precious words")


@pytest.mark.parametrize("hang_up", [True, False], ids=["closed terminal", "SIGTERM"])
def test_talos_ends_cleanly_in_mid_turn_and_keeps_the_draft(launch, server, home, hang_up):
    server.reply("late", hold=threading.Event())
    terminal = launch("go")
    terminal.see("Working")
    terminal.type("ж")
    terminal.see("ж")
    if hang_up:
        os.close(terminal.master)
        terminal.master = None
        assert terminal.process.wait(60) == 128 + signal.SIGHUP
    else:
        terminal.process.terminate()
        assert terminal.end() == 128 + signal.SIGTERM
    assert [rb"\u0436" in path.read_bytes() for path in home.glob("talos/drafts/*.json")] == [True]


def test_the_editor_gets_the_draft_and_a_normal_terminal_and_its_failure_loses_nothing(launch, server, tmp_path):
    editor = tmp_path / "my editor"
    editor.write_text('#!/bin/sh\necho editing; read more; [ "$more" ] || exit 3; printf " $more\\n" >> "$1"\n')
    editor.chmod(0o755)
    terminal = launch(VISUAL=f"'{editor}'")
    terminal.see("workspace")
    for typed, answer, outcome in (("draft\x07", "\r", "status"), ("\x07", "edited\r", "draft edited")):
        terminal.output = b""
        terminal.type(typed)
        terminal.see("editing")
        terminal.type(answer)
        terminal.see(outcome)
    terminal.type("\r")
    terminal.see("Done.")
    assert server.requests[0].last.endswith("draft edited")


def test_the_bell_rings_and_a_notification_comes_only_while_the_user_is_away(launch, server):
    server.reply("First.")
    server.reply("Second \x1b]0;title\x07answer.", hold=(away := threading.Event()))
    terminal = launch(TERM_PROGRAM="WezTerm")
    terminal.see("workspace")
    terminal.type("\x1b[Ione\r")
    terminal.see("First.")
    terminal.type("two\r")
    terminal.until(lambda: len(server.requests) == 2)
    terminal.type("\x1b[Oж")
    terminal.see("ж")
    away.set()
    terminal.see("\x1b]9;talos: Second answer.\x07\x07")
    assert terminal.output.count(b"\x1b]9;") == 1
    assert re.sub(rb"\x1b\].*?\x07", b"", terminal.output).count(b"\x07") == 1


def test_no_color_leaves_no_colour_on_the_screen(launch, server):
    server.reply("```python\nimport os\n```\nThe end.")
    terminal = launch("go", NO_COLOR="1")
    terminal.see("The end.")
    codes = {int(code) for run in re.findall(rb"\x1b\[([\d;]+)m", terminal.output) for code in run.split(b";")}
    assert codes <= {0, 1, 2, 3, 4, 7, 9, 39, 49}
    assert 7 in codes, "the cursor is drawn reversed"


def test_the_window_is_named_while_talos_runs_and_ctrl_l_paints_it_anew(launch):
    terminal = launch()
    terminal.see("workspace")
    assert b"\x1b]2;talos: shop\x1b\\" in terminal.output
    terminal.see("every key")
    terminal.output = b""
    terminal.type("\x0c")
    terminal.see("every key")
    terminal.type("\x11")
    assert terminal.end() == 0
    assert b"\x1b[23;2t" in terminal.output


def test_ctrl_z_gives_the_terminal_back_and_fg_paints_the_screen_again(launch):
    terminal = launch()
    terminal.see("every key")
    terminal.type("\x1a")
    terminal.until(lambda: os.waitpid(terminal.process.pid, os.WUNTRACED | os.WNOHANG)[0])
    assert termios.tcgetattr(terminal.slave) == terminal.modes
    terminal.see("\x1b[?1049l")
    terminal.output = b""
    terminal.process.send_signal(signal.SIGCONT)
    terminal.see("every key")
