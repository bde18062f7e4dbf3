import os
import subprocess

import pytest

from talos.workspace.files import list_files, overview
from talos.workspace.git import GitState, git_state
from talos.workspace.project import find_project


async def state():
    return await git_state(find_project())


def commit(git, subject="First"):
    git("add", "-A")
    git("commit", "--allow-empty", "-m", subject)


async def test_there_is_no_state_outside_git_or_without_it(project, git, tmp_path, monkeypatch):
    assert await git_state(find_project(tmp_path)) is None
    monkeypatch.setenv("PATH", str(tmp_path))
    assert await state() is None


async def test_a_repository_without_a_commit_has_a_branch(project, git):
    (project / "a b.txt").touch()
    assert await state() == GitState("main", changed=("? a b.txt",))


async def test_changes_and_the_last_commits_are_listed(project, git):
    for name in ("one", "two", "three", "four"):
        (project / name).write_text(name)
        commit(git, f"Add {name}")
    (project / "one").write_text("changed")
    git("mv", "two", "zwei é")
    found = await state()
    assert found.changed == ("M one", "D two", "A zwei é")
    assert [line.split(" ", 1)[1] for line in found.commits] == ["Add four", "Add three", "Add two"]


async def test_a_conflict_is_a_change(project, git):
    commit(git)
    for branch in ("left", "right"):
        git("checkout", "-b", branch, "main")
        (project / "a file").write_text(branch)
        commit(git, branch)
    subprocess.run(["git", "merge", "left"], capture_output=True)
    assert (await state()).changed == ("U a file",)


async def test_a_detached_head_shows_its_hash(git):
    commit(git)
    git("checkout", "--detach")
    found = await state()
    assert found.detached and git("rev-parse", "HEAD").startswith(found.branch)


async def test_the_variables_of_a_git_hook_are_not_inherited(git, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    assert (await state()).branch == "main"


@pytest.mark.parametrize("place", [".", "inner"])
@pytest.mark.parametrize("key", ["core.fsmonitor", "filter.a=b.clean", "filter.a=b.process", "core.hooksPath"])
async def test_opening_a_repository_runs_none_of_its_code(project, git, tmp_path, key, place):
    marker, program = tmp_path / "ran", tmp_path / "post-index-change"
    program.write_text(f"#!/bin/sh\ntouch {marker}\nexit 1\n")
    program.chmod(0o755)
    git("init", "-q", place)
    (project / place / ".gitattributes").write_text("*.txt filter=a=b\n")
    (project / place / "a.txt").write_text("text")
    git("-C", place, "add", "-A")
    git("-C", place, "commit", "-m", "Inner")
    commit(git)
    git("-C", place, "config", key, str(tmp_path if key == "core.hooksPath" else program))
    os.utime(project / place / "a.txt", (1, 1))

    assert (await state()).changes == 0
    assert list_files(project).paths and overview(find_project()).files.paths
    assert not marker.exists()
    subprocess.run(["git", "status"], cwd=project / place, capture_output=True)
    assert marker.exists(), "plain git runs it, so the case is a real one"


async def test_a_signed_commit_does_not_start_the_repositorys_verifier(project, git, tmp_path):
    marker, program = tmp_path / "ran", tmp_path / "verify"
    program.write_text(f"#!/bin/sh\ntouch {marker}\n")
    program.chmod(0o755)
    commit(git)
    signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n \n -----END PGP SIGNATURE-----"
    (tmp_path / "commit").write_text(git("cat-file", "commit", "HEAD").replace("\n\n", f"\n{signature}\n\n"))
    git("update-ref", "HEAD", git("hash-object", "-t", "commit", "-w", str(tmp_path / "commit")).strip())
    git("config", "log.showSignature", "true")
    git("config", "gpg.program", str(program))
    assert (await state()).commits and not marker.exists()
    git("log")
    assert marker.exists()


async def test_a_repository_cannot_point_git_at_another_folder(project, git, tmp_path):
    (tmp_path / "private").touch()
    git("config", "core.worktree", str(tmp_path))
    assert (await state()).changed == ()
