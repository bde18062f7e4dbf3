import pytest

from talos.context.preamble.card import card_change, working_card
from talos.context.preamble.checks import find_checks
from talos.workspace.git import git_state
from talos.workspace.project import find_project


async def card(folder=".", permission="ask"):
    project = find_project(folder)
    return await working_card(project, await git_state(project), permission, "compat/fake")


async def test_it_works_in_an_empty_folder_outside_git(project):
    text = await card()
    for line in (f"Folder: {project}", "Git: not a repository", "Permission: ask", "Model: compat/fake", "no test"):
        assert line in text


async def test_it_shows_the_branch_the_changes_and_the_commits(project, git):
    assert "Git: branch main, clean\nLast commits: none" in await card()
    git("commit", "--allow-empty", "-m", "Start \x1b[2Jthe shop")
    git("worktree", "add", "--detach", "../side")
    for number in range(7):
        (project / f"{number}.py").touch()
    text = await card()
    assert "7 changed: ? 0.py" in text and "6.py" not in text and "Start the shop" in text
    assert "Git: detached at" in await card("../side")


async def test_a_change_is_only_the_lines_that_differ(project):
    before = await card()
    assert card_change(before, await card()) == ""
    assert (
        card_change(before, await card(permission="full")) == "Permission: full (nothing needs approval, so take care)"
    )


async def test_from_a_subfolder_it_says_where_the_commands_run(project, git):
    (project / "go.mod").touch()
    (project / "api").mkdir()
    assert "go test ./...; go vet ./... (in ..)" in await card("api")


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"pyproject.toml": "[tool.pytest.ini_options]\n[tool.ruff.lint]\n"}, ["pytest", "ruff check ."]),
        (
            {"pyproject.toml": "dev = ['pytest']\n[tool.mypy]\nfiles = 'src'", "uv.lock": ""},
            ["uv run pytest", "uv run mypy"],
        ),
        ({"setup.cfg": "[flake8]\r\n[mypy]\r\n", "manage.py": ""}, ["python manage.py test", "flake8", "mypy ."]),
        ({"test_calc.py": ""}, ["python -m pytest"]),
        ({"package.json": '\ufeff{"scripts": {"test": "jest", "lint": "x"}}'}, ["npm test", "npm run lint"]),
        ({"package.json": '{"scripts": {"test": "jest"}}', "bun.lock": ""}, ["bun run test"]),
        ({"package.json": '{"scripts": {"test": "echo Error: no test specified"}}'}, []),
        ({"package.json": "{broken"}, []),
        ({"Cargo.toml": ""}, ["cargo test", "cargo clippy"]),
        ({"Makefile": "check := 1\n.PHONY: tests\nbuild test: all\n\tcc\nlint:\n"}, ["make test", "make lint"]),
        ({"Justfile": "lint := 'x'\n@test *args='-q':\n  go\ncheck: test\n"}, ["just test", "just check"]),
    ],
)
def test_it_finds_how_the_work_is_verified(project, files, commands):
    for name, text in files.items():
        (project / name).write_text(text)
    assert find_checks(find_project()) == (project, commands)
