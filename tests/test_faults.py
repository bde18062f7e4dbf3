"""The `talos` command, the whole way through, while the machine fails it."""

import os
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from bench.fuzz import fuzz
from bench.soak import WINDOW, Soak
from talos.workspace.sandbox import available
from tests.cli.running import TALOS, environment, start, talos
from tests.fake import FakeServer, Scripted


def refused(*command, **options):
    done = subprocess.run(command, input="", capture_output=True, text=True, env=environment(), **options)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
async def test_a_short_soak_loses_nothing(tmp_path, monkeypatch):
    with FakeServer(WINDOW) as server:
        soak = Soak(tmp_path, server, seed=1)
        soak.run(turns=16, kills=3)
    monkeypatch.setenv("TALOS_HOME", str(soak.home))
    await soak.check_undo()
    assert soak.faults == [] and soak.counts["kills"] and soak.counts["done"]

    with closing(sqlite3.connect(soak.home / "talos.db")) as connection, connection:
        connection.execute("DELETE FROM entries WHERE kind = 'user'")
    (soak.project / "long.txt").write_text("half")
    soak.check_files(), soak.check_log()
    assert all(seen in " ".join(soak.faults) for seen in ("was shown", "was sent", "half-written"))


@pytest.mark.filterwarnings("error")
async def test_a_short_fuzz_breaks_no_parser(project):
    assert await fuzz(project, seed_number=1, cases=49, names=[], slow=float("inf")) == []


def test_on_a_full_disk_nothing_is_sent_or_half_written_and_the_chat_goes_on_later(project, server):
    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    talos("-p", "First")
    assert "has room" in refused(TALOS, "-c", "-p", "unsaved " * 10_000, preexec_fn=full)
    talos("-c", "-p", "Third")
    assert len(server.requests) == 2 and "First" in server.requests[1].text and "unsaved" not in server.requests[1].text


@pytest.mark.skipif(os.getuid() == 0 and not available(), reason="no mode stops root, and there is no bubblewrap")
def test_with_a_read_only_data_folder_chats_are_read_and_nothing_is_sent(project, server, home):
    talos("-p", "First")
    data = home / "talos"
    inside = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", data, data] if os.getuid() == 0 else []
    for path in (data, *data.rglob("*")):
        path.chmod(0o500)
    try:
        assert str(data) in refused(*inside, TALOS, "-c", "-p", "Second")
        assert b"First" in subprocess.check_output([*inside, TALOS, "chats", "export"], env=environment())
    finally:
        for path in (data, *data.rglob("*")):
            path.chmod(0o700)
    assert len(server.requests) == 1


def test_a_newer_and_then_damaged_store_is_named_and_left_as_it_is(project, server, home):
    store = home / "talos/talos.db"
    with closing(sqlite3.connect(store)) as connection:
        connection.execute("PRAGMA user_version = 999")
    for data, cause in ((store.read_bytes(), "newer talos"), (b"Dear diary,\n" * 999, "damaged")):
        store.write_bytes(data)
        assert cause in refused(TALOS, "-p", "Hello") and store.read_bytes() == data
    assert server.requests == []


def test_several_processes_work_in_one_project_at_once(project, server):
    def respond(request):
        name = request.last.split()[-1]
        return Scripted(calls=[("write", {"path": name, "content": name})]) if name in "abc" else "Done."

    server.respond = respond
    runs = [start("-p", f"Write {name}") for name in "abc"]
    assert [run.communicate()[0] for run in runs] == ["Done.\n"] * 3
    assert sorted(path.read_text() for path in project.iterdir()) == list("abc")
    assert talos("chats", "list").stdout.count("Write ") == 3


@pytest.mark.parametrize("moved", [True, False], ids=["moved", "deleted"])
async def test_a_project_that_goes_away_in_mid_chat_is_named_and_not_made_again(agent, project, moved):
    await agent.call("write", path="a.txt", content="a")
    project.rename(project.with_name("elsewhere")) if moved else shutil.rmtree(project)
    results = await agent.turn(("write", {"path": "b.txt", "content": "b"}), ("shell", {"command": "touch c"}))
    assert all(f"{project} was moved or deleted" in each.text for each in results) and not project.exists()
