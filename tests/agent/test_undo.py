import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from talos.agent.undo import Conflict
from talos.core.errors import TalosError
from talos.workspace.checkpoints import forget
from tests.store.seeding import seed
from tests.tools.driver import until


def files(root):
    """Every file outside .git, with its content or target, and whether it can be run."""
    paths = [path for path in root.rglob("*") if ".git" not in path.parts and (path.is_symlink() or path.is_file())]
    return {
        str(path.relative_to(root)): path.readlink()
        if path.is_symlink()
        else (path.read_bytes(), os.access(path, os.X_OK))
        for path in paths
    }


def edit(old, new, path="f"):
    return "edit", {"path": path, "old": old, "new": new}


@pytest.fixture
async def agent(start, project):
    (project / "f").write_text("one\n")
    return await start("full")


@pytest.mark.parametrize("kind", ["plain", "no commit", "committed", "converting"])
async def test_a_commands_changes_are_undone_and_redone_to_the_byte(request, start, project, kind):
    (project / "dir").mkdir()
    for name, data in {"dir/a": b"a\r\n", "run": b"x", "bin": bytes(range(256)), "caf\udce9 %41\n": b"odd"}.items():
        (project / name).write_bytes(data)
    (project / "link").symlink_to("run")
    git = request.getfixturevalue("git") if kind != "plain" else None
    if kind == "converting":
        (project / ".gitattributes").write_text("* text=auto\n")
    if kind in ("committed", "converting"):
        for path in project.rglob("*"):
            os.utime(path, (1e9, 1e9), follow_symlinks=False)
        git("add", "-A")
        git("commit", "-m", "first")
        (project / "run").write_text("uncommitted")
    before, agent = files(project), await start("full")
    await agent.shell(
        "mv dir moved; echo x > dir; chmod +x run; rm bin caf*; ln -sf dir link; mkdir -p n/e; touch n/e/w"
    )
    after = files(project)
    assert "ignored files" in (await agent.chat.undo.rewind()).summary
    assert files(project) == before != after and not (project / "n").exists()
    await agent.chat.undo.redo()
    assert files(project) == after


async def test_the_users_index_branches_and_stash_are_untouched(git, agent, project):
    git("add", "f")
    git("commit", "-m", "first")
    (project / "staged").write_text("s")
    git("add", "staged")
    before = {path: path.read_bytes() for path in (project / ".git").rglob("*") if path.is_file()}
    await agent.turn(edit("one", "two"), ("shell", {"command": "rm staged; touch new"}))
    await agent.chat.undo.rewind()
    assert {path: path.read_bytes() for path in (project / ".git").rglob("*") if path.is_file()} == before


async def test_undo_outlives_the_repository_and_the_process(git, agent, start, project):
    git("add", "f")
    await agent.shell("rm f")
    await agent.chat.close()
    shutil.rmtree(project / ".git")
    await (await start(resume="latest")).chat.undo.rewind()
    assert (project / "f").read_text() == "one\n"


async def test_a_turn_that_only_reads_takes_no_checkpoint(agent, home):
    await agent.turn(("read", {"path": "f"}), ("search", {"pattern": "x"}), ("shell", {"command": "ls | wc -l"}))
    assert not (home / "talos/checkpoints").exists()


async def test_undo_takes_back_the_chat_and_redo_brings_it_again(agent, project):
    await agent.turn(edit("one", "two"), text="first wish")
    await agent.turn(edit("two", "three"), text="second wish")
    undo = agent.chat.undo
    assert [(point.text, point.files) for point in await undo.points()] == [("second wish", 1), ("first wish", 1)]
    assert [(await undo.rewind()).draft for _ in range(2)] == ["second wish", "first wish"]
    assert (project / "f").read_text() == "one\n" and await undo.diff() == []
    with pytest.raises(TalosError, match="nothing to undo"):
        await undo.rewind()
    await undo.redo()
    await agent.chat.ask("go on")
    request = agent.server.requests[-1].text
    assert (project / "f").read_text() == "two\n" and "first wish" in request and "second wish" not in request


async def test_files_alone_go_back_turn_by_turn_and_the_model_is_told(agent, project):
    await agent.turn(edit("one", "two"))
    await agent.turn(edit("two", "three"))
    await agent.chat.ask("just talk")
    for expected in ("two\n", "one\n"):
        await agent.chat.undo.rewind(chat=False)
        assert (project / "f").read_text() == expected
    with pytest.raises(TalosError, match="no changes"):
        await agent.chat.undo.rewind(chat=False)
    await agent.chat.ask("and?")
    assert "just talk" in agent.server.requests[-1].text and "undid your changes to f" in agent.server.requests[-1].text


async def test_changes_of_a_rewound_turn_can_still_be_undone(agent, project):
    await agent.turn(edit("one", "two"))
    await agent.turn(edit("two", "three"))
    await agent.chat.undo.rewind(files=False)
    assert (project / "f").read_text() == "three\n"
    await agent.chat.undo.rewind()
    assert (project / "f").read_text() == "one\n"


async def test_the_users_later_change_stops_an_undo_until_they_choose(agent, project):
    await agent.turn(edit("one", "two"), ("write", {"path": "new", "content": "x"}))
    (project / "f").write_text("two\nmine\n")
    before, undo = files(project), agent.chat.undo
    with pytest.raises(Conflict) as conflict:
        await undo.rewind()
    assert conflict.value.paths == ("f",) and files(project) == before and len(await undo.points()) == 1
    await undo.rewind(conflicts="overwrite")
    assert files(project) == {"f": (b"one\n", False)}
    await undo.redo()
    assert files(project) == before
    await undo.rewind(conflicts="keep")
    assert files(project) == {"f": (b"two\nmine\n", False)}


async def test_what_the_user_changes_between_actions_stays_theirs(agent, project):
    await agent.shell("echo two >> f")
    (project / "f").write_text("one\ntwo\nmine\n")
    (project / "own").write_text("mine")
    await agent.shell("echo three >> f")
    [diff] = await agent.chat.undo.diff()
    assert (diff.path, diff.added) == ("f", 2) and "+mine" not in diff.diff
    first = (await agent.chat.undo.points())[-1].message
    assert (await agent.chat.undo.preview(first)).conflicts == ("f",)
    await agent.chat.undo.rewind()
    assert (project / "f").read_text() == "one\ntwo\nmine\n" and (project / "own").exists()


async def test_ignored_files_are_covered_for_edits_and_never_deleted_for_being_unignored(git, start, project):
    for name, text in {".gitignore": "*.local\n", "a.local": "one", "b.local": "mine", "kept.local": "kept"}.items():
        (project / name).write_text(text)
    git("add", "-f", "kept.local")
    before, agent = files(project), await start("full")
    await agent.turn(edit("one", "two", "a.local"), ("shell", {"command": "rm .gitignore kept.local"}))
    await agent.chat.undo.rewind()
    assert files(project) == before


async def test_files_in_a_nested_repository_are_covered(git, agent, project):
    subprocess.run("git init -q in && cd in && echo a > a && git add a && git commit -qm a", shell=True, check=True)
    await agent.shell("echo b > in/a")
    assert [each.path for each in await agent.chat.undo.diff()] == ["in/a"]
    await agent.chat.undo.rewind()
    assert (project / "in/a").read_text() == "a\n"


async def test_a_file_too_large_to_keep_is_named_and_left(agent, project):
    with (project / "big").open("wb") as file:
        file.truncate(60_000_000)
    await agent.shell("echo small > big")
    assert "Too large for a checkpoint: big" in (await agent.chat.undo.rewind()).summary
    assert (project / "big").read_text() == "small\n"


async def test_undo_never_writes_through_a_link_that_the_user_made(agent, project, tmp_path):
    (project / "dir").mkdir()
    (project / "dir/a").write_text("a")
    await agent.shell("rm -r dir")
    (project / "dir").symlink_to(tmp_path)
    assert "Could not restore dir/a" in (await agent.chat.undo.rewind()).summary and not (tmp_path / "a").exists()


async def test_in_the_home_folder_commands_run_and_the_user_learns_that_they_are_not_covered(start, home):
    agent = await start("full", folder=home)
    assert not (await agent.shell("touch f")).error and "cannot be undone" in repr(agent.events)
    assert "without a checkpoint" in (await agent.chat.undo.preview()).caveat


async def test_undo_waits_for_the_turn_to_end(start):
    agent = await start("ask")
    agent.answers = [None]
    agent.server.reply("", calls=[("write", {"path": "f", "content": "x"})])
    await agent.chat.send("go")
    await until(lambda: agent.questions)
    with pytest.raises(TalosError, match="at work"):
        await agent.chat.undo.rewind()


async def test_forgetting_a_chat_leaves_no_content(agent, project, home):
    await agent.turn(edit("one", "two"), ("shell", {"command": "rm f"}))
    forget(project, agent.chat.id)
    assert not [path for path in (home / "talos/checkpoints").rglob("*") if path.stat().st_size]


KILLED_IN_A_WRITE = """
import asyncio, os, pathlib, sys
from talos import Chat

def rename_and_die(draft, target, rename=pathlib.Path.replace):
    if target.name != "a.txt":
        return rename(draft, target)
    if sys.argv[1] == "after":
        rename(draft, target)
    os._exit(9)

async def main():
    await (await Chat.open()).ask("go")

pathlib.Path.replace = rename_and_die
asyncio.run(main())
"""


@pytest.mark.parametrize("moment", ["before", "after"])
async def test_a_kill_at_the_rename_leaves_no_litter_and_no_change_beyond_undo(project, server, open_chat, moment):
    (project / "a.txt").write_text("old")
    server.reply("", calls=[("edit", {"path": "a.txt", "old": "old", "new": "new"})])
    assert subprocess.run([sys.executable, "-c", KILLED_IN_A_WRITE, moment]).returncode == 9
    chat = await open_chat(resume="latest")
    assert [each.path for each in await chat.undo.diff()] == ["a.txt"] * (moment == "after")
    await chat.undo.rewind(conflicts="overwrite")
    assert {path.name: path.read_text() for path in project.iterdir()} == {"a.txt": "old"}


async def test_an_undo_takes_back_the_turn_that_another_talos_has_added(agent, start, project):
    await agent.call("write", path="a.txt", content="a")
    await (await start(resume="latest")).call("write", path="b.txt", content="b")
    await agent.chat.undo.rewind()
    assert [path.name for path in project.glob("*.txt")] == ["a.txt"]


async def test_a_message_older_than_those_listed_can_be_gone_back_to(agent, project):
    await agent.call("write", path="a.txt", content="a")
    [first] = await agent.chat.undo.points()
    await seed(agent.chat.chats._db, project, *["more"] * 2_100, chat=agent.chat.id)
    await agent.chat.undo.rewind(first.message)
    assert list(project.glob("*.txt")) == []


async def test_commands_that_change_files_leave_no_file_open(agent):
    def open_files():
        gc.collect()
        return len(list(Path("/dev/fd").iterdir()))

    await agent.shell("echo first >> log.txt")
    before = open_files()
    await agent.turn(*[("shell", {"command": "echo more >> log.txt"})] * 4)
    assert (await agent.chat.undo.diff())[0].added == 5 and open_files() < before + 4
