import subprocess

import pytest

from talos.core.errors import TalosError
from talos.workspace.project import Project, find_project


def test_outside_git_the_root_is_the_working_folder(project):
    (project / ".git").mkdir()
    (project / "src").mkdir()
    assert find_project("src") == Project(project / "src", project / "src", git=False)


def test_in_git_the_root_is_the_top_level_also_through_a_link(project, git, tmp_path):
    (project / "src").mkdir()
    (tmp_path / "link").symlink_to(project / "src")
    assert find_project(tmp_path / "link") == Project(project, project / "src", git=True)


def test_a_worktree_is_its_own_project(project, git):
    git("commit", "--allow-empty", "-m", "First")
    git("worktree", "add", "side")
    assert find_project("side").root == project / "side"


def test_the_search_never_climbs_to_the_home_folder(home):
    subprocess.run(["git", "init", "-q", home], check=True)
    (home / "notes").mkdir()
    assert find_project(home / "notes").root == home.resolve() / "notes"
    assert find_project(home).git


def test_a_working_folder_that_was_deleted_is_explained(project):
    project.rmdir()
    with pytest.raises(TalosError, match="The working folder cannot be opened"):
        find_project()
