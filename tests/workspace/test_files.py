import os

import pytest

from talos.workspace import files
from talos.workspace.files import Files, list_files, overview
from talos.workspace.project import find_project


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


@pytest.mark.parametrize("in_git", [True, False])
def test_ignore_rules_give_the_same_files_in_and_outside_git(project, request, in_git):
    if in_git:
        request.getfixturevalue("git")
    make(project, "a.py", "a.log", "build/out", "src/keep.log", "src/drop.log", "src/build/b.py", "src/é x.py")
    (project / ".gitignore").write_bytes(b"\xef\xbb\xbf*.log\r\n/build/\r\n!\r\n")
    (project / "src/.gitignore").write_text("!keep.log\n")
    (project / "loop").symlink_to(project)
    os.mkfifo(project / "pipe")
    in_source = [".gitignore", "build/b.py", "keep.log", "é x.py"]
    assert list_files(project) == Files([".gitignore", "a.py", "loop", *(f"src/{name}" for name in in_source)])
    assert list_files(project / "build").paths == ["out"]


def test_deleted_files_are_gone_and_those_of_inner_repositories_are_there(project, git):
    make(project, "gone", "module/a", "nested/b")
    git("init", "-q", "module")
    git("-C", "module", "add", "a")
    git("-C", "module", "commit", "-m", "First")
    git("submodule", "add", "./module", "module")
    git("add", "gone")
    git("init", "-q", "nested")
    (project / "gone").unlink()
    assert list_files(project).paths == [".gitmodules", "module/a", "nested/b"]


def test_outside_git_hidden_and_dependency_folders_are_skipped(project):
    make(project, ".editorconfig", ".cache/a", "node_modules/b/index.js", "src/__pycache__/c.pyc")
    assert list_files(project).paths == [".editorconfig"]


def test_a_limit_leaves_out_the_deepest_and_says_so(project):
    make(project, "top", *(f"a/b/{number}" for number in range(50)))
    found = list_files(project, limit=10)
    assert "top" in found.paths and len(found.paths) <= 10 and not found.complete


def test_a_broken_repository_is_walked(project, git):
    make(project, "a.py")
    (project / ".git/config").write_text("[broken")
    assert overview(find_project()).files.paths == ["a.py"]


def test_the_overview_of_a_large_repository_reads_only_its_index(project, git, monkeypatch):
    make(project, "a", "b", "c")
    git("add", "a", "b")
    assert overview(find_project()).files.paths == ["a", "b", "c"]
    monkeypatch.setattr(files, "OVERVIEW_LIMIT", 1)
    found = overview(find_project())
    assert found.tracked_only and found.files.paths == ["a", "b"]


@pytest.mark.filterwarnings("error")
def test_outside_git_a_line_that_is_no_regex_does_no_harm_to_the_other_rules(project):
    (project / ".gitignore").write_text(f"[z-a]\n[[:alpha:]]\n{'*' * 70}x\n{'*?' * 9}x\n***.log\n")
    (project / f"{'a' * 200}.log").touch()
    assert list_files(project).paths == [".gitignore"]
