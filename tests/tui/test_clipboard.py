import base64

import pytest

from talos.core.errors import TalosError
from talos.tui.clipboard import copy


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Makes a stand-in for a clipboard program, on a PATH that has no real one. Returns where its input goes."""
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SSH_CONNECTION", "SSH_TTY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))

    def make(name, status=0):
        (tmp_path / name).write_text(f'#!/bin/sh\n/bin/cat > "$0.got"\nexit {status}\n')
        (tmp_path / name).chmod(0o755)
        return tmp_path / f"{name}.got"

    return make


async def test_a_copy_is_claimed_when_a_program_took_it(program, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":0")
    got, written = program("xclip"), []
    assert await copy("né\nb", written.append) == "Copied 2 lines"
    assert (got.read_text(), written) == ("né\nb", [])


async def test_no_copy_is_claimed_when_only_the_terminal_can_be_asked(program, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":0")
    program("xclip", status=1)
    written = []
    assert "copied" not in (await copy("abc", written.append)).lower()
    assert written == [f"\x1b]52;c;{base64.b64encode(b'abc').decode()}\x07"]


async def test_over_ssh_the_servers_own_clipboard_is_passed_over_for_tmux(program, monkeypatch):
    monkeypatch.setenv("SSH_TTY", "/dev/pts/1")
    monkeypatch.setenv("TMUX", "socket")
    local, tmux = program("pbcopy"), program("tmux")
    assert "tmux's buffer" in await copy("abc", print)
    assert (local.exists(), tmux.read_text()) == (False, "abc")


async def test_more_than_a_terminal_takes_is_refused(program):
    written = []
    with pytest.raises(TalosError, match="Nothing was copied"):
        await copy("x" * 80_000, written.append)
    assert written == []
