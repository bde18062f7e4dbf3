import os
import resource
import stat
from pathlib import Path

import pytest

from talos.core.errors import TalosError
from talos.documents.files import TooLarge, Unreadable, read_bytes, write_atomically


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("pipe", "is a pipe"),
        (os.devnull, "is a device"),
        (".", "is a folder"),
        ("gone", "does not exist"),
        ("loop", "symbolic links"),
        ("a\0b", "null"),
    ],
)
def test_what_is_no_file_is_refused_with_the_cause(project, name, cause):
    os.mkfifo("pipe")
    Path("loop").symlink_to("loop")
    with pytest.raises(Unreadable, match=cause):
        read_bytes(Path(name))


def test_a_file_past_the_limit_is_refused_with_both_sizes(project):
    Path("a").write_bytes(b"x" * 1001)
    assert len(read_bytes(Path("a"), 1001)) == 1001
    with pytest.raises(TooLarge, match=r"1,001 bytes.*1,000"):
        read_bytes(Path("a"), 1000)


def test_a_write_keeps_the_link_and_the_mode(project):
    Path("run.sh").write_text("old")
    Path("run.sh").chmod(0o751)
    Path("link").symlink_to("run.sh")
    write_atomically(Path("link"), b"new")
    assert Path("link").is_symlink()
    assert (Path("run.sh").read_text(), stat.S_IMODE(Path("run.sh").stat().st_mode)) == ("new", 0o751)
    assert sorted(path.name for path in project.iterdir()) == ["link", "run.sh"]


def test_a_new_file_gets_its_folders_and_its_mode(project):
    path = project / "a" / "b" / ("n" * 255)
    write_atomically(path, b"key", 0o600)
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"key", 0o600)


def test_a_write_that_fails_halfway_leaves_the_old_bytes_and_no_litter(project):
    Path("a").write_text("old")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, before[1]))
    try:
        with pytest.raises(TalosError, match="a cannot be written: file too large"):
            write_atomically(Path("a"), bytes(2_000_000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert {path.name: path.read_text() for path in project.iterdir()} == {"a": "old"}


def test_a_pipe_is_not_replaced_by_a_file(project):
    os.mkfifo("pipe")
    with pytest.raises(TalosError, match="not a regular file"):
        write_atomically(Path("pipe"), b"x")
    assert Path("pipe").is_fifo()
