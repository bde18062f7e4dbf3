import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talos.context.preamble.instructions import cut, folder_instructions, instruction_blocks
from talos.workspace.project import Project


@pytest.fixture
def write(project):
    def written(name, text):
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    return written


@pytest.fixture
def read(project):
    def blocks(cwd=".", folders=(), cap=24_000):
        found, warnings = instruction_blocks(Project(project, project / cwd, git=True), folders, cap)
        return {block.name: block.text for block in found}, "\n".join(warnings)

    return blocks


def test_one_file_for_each_folder_from_the_root_down_to_the_working_folder(write, read):
    for name in (
        "../AGENTS.md",
        "AGENTS.md",
        "CLAUDE.md",
        "a/CLAUDE.md",
        "a/b/agents.md",
        "a/b/c/AGENTS.md",
        "z/AGENTS.md",
    ):
        write(name, f"Rule of {name}")
    blocks, warnings = read("a/b")
    assert [name.lower() for name in blocks] == ["agents.md", "a/claude.md", "a/b/agents.md"] and not warnings
    assert blocks["AGENTS.md"] == '<instructions file="AGENTS.md">\nRule of AGENTS.md\n</instructions>'
    assert list(read(folders=("z",))[0]) == ["AGENTS.md", "z/AGENTS.md"]


def test_an_empty_agents_file_does_not_hide_claude_md(write, read):
    write("AGENTS.md", "\n")
    write("CLAUDE.md", "Rule")
    assert list(read()[0]) == ["CLAUDE.md"]


def test_a_large_root_file_is_cut_at_a_line_end_and_the_nested_rules_arrive(write, read):
    lines = [f"Rule {number:04}: é{'x' * 16}" for number in range(1, 1001)]
    write("AGENTS.md", "\n".join(lines))
    write("api/AGENTS.md", "Nested rule.")
    blocks, warnings = read("api")
    kept = (24_000 - len("Nested rule.") + 1) // 30
    assert f"{lines[kept - 1]}\n[Cut for length. To go on, read AGENTS.md from line {kept + 1}.]" in blocks["AGENTS.md"]
    assert f"AGENTS.md was cut at line {kept + 1}" in warnings and "context.instructions_cap" in warnings
    assert "Nested rule." in blocks["api/AGENTS.md"]


def test_a_file_left_out_entirely_is_named_to_the_model_and_the_user(write, read):
    write("AGENTS.md", "Root rule.")
    write("api/AGENTS.md", "A nested rule.\n" * 100)
    blocks, warnings = read("api", cap=100)
    assert "Root rule" not in blocks["AGENTS.md"] and "Read AGENTS.md if you need it" in blocks["AGENTS.md"]
    assert "AGENTS.md was left out" in warnings and "api/AGENTS.md was cut" in warnings


@given(st.text("aé😀\n"), st.integers(0, 40))
def test_a_cut_keeps_as_many_whole_lines_as_fit(text, room):
    lines = text.split("\n")
    starts = ["\n".join(lines[:count]) for count in range(len(lines) + 1)]
    assert cut(text, room) == max((start for start in starts if len(start.encode()) <= room), key=len)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_any_encoding_and_line_ending_loads(write, read, encoding):
    text = "Always run the tests before you finish.\nThe café module is generated, so leave it alone."
    write("AGENTS.md", text.replace("\n", "\r\n").encode(encoding))
    assert f">\n{text}\n<" in read()[0]["AGENTS.md"]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (os.mkfifo, "is a pipe"),
        (os.mkdir, "is a folder"),
        (lambda path: path.symlink_to("missing"), "does not exist"),
        (lambda path: path.symlink_to("AGENTS.md"), "cannot be read"),
        (lambda path: path.write_bytes(b"\x7fELF\2\1\1" + bytes(500)), "is a binary file"),
        (lambda path: path.symlink_to("../private.md"), "lies outside the project"),
        (lambda path: path.symlink_to(".env"), "may hold secrets"),
    ],
)
def test_a_file_that_cannot_be_used_is_named(project, write, read, make, cause):
    write("../private.md", "PRIVATE")
    write(".env", "KEY=PRIVATE")
    make(project / "AGENTS.md")
    blocks, warnings = read()
    assert f"AGENTS.md {cause}" in warnings and cause in blocks["AGENTS.md"] and "PRIVATE" not in blocks["AGENTS.md"]


def test_a_deeper_folders_instructions_arrive_once(project, write):
    for name in ("AGENTS.md", "a/AGENTS.md", "a/b/c/CLAUDE.md", "node_modules/x/AGENTS.md", "../other/AGENTS.md"):
        write(name, f"Rule of {name}")

    def visit(path, known=()):
        return folder_instructions(Project(project, project, git=True), project / path, known, 24_000)[0]

    assert [notice.subject for notice in visit("a/b/c/new.py")] == ["a", "a/b/c"]
    assert ["Rule of a/b/c/CLAUDE.md" in notice.text for notice in visit("a/b/c", known={"a"})] == [True]
    assert visit("top.py") == visit("node_modules/x/index.js") == visit("../other/file") == []


def test_claude_md_imports_files_relative_to_the_one_that_names_them(write, read):
    write("CLAUDE.md", "See @docs/style.md. Ask @alice, @~bob\0 or a@b.md.\n`@b.md`\n```\n@b.md\n```\n(@my\\ notes.md)")
    write("docs/style.md", "@tests.md and back to @../CLAUDE.md")
    for name in ("docs/tests.md", "b.md", "my notes.md"):
        write(name, "Rule")
    blocks, warnings = read()
    assert list(blocks) == ["CLAUDE.md", "docs/style.md", "docs/tests.md", "my notes.md"] and not warnings


def test_agents_md_has_no_imports(write, read):
    write("AGENTS.md", "@b.md")
    write("b.md", "Rule")
    assert list(read()[0]) == ["AGENTS.md"]


@pytest.mark.parametrize(
    "path", [".env", "to-env.md", "../private.md", "out/private.md", "~/private.md", ".git/config"]
)
def test_no_import_brings_a_secret_or_leaves_the_project(project, home, write, read, path):
    for name in (".env", "../private.md", home / "private.md", ".git/config"):
        write(name, "KEY=PRIVATE")
    (project / "to-env.md").symlink_to(".env")
    (project / "out").symlink_to("..")
    write("CLAUDE.md", f"@{path}")
    blocks, warnings = read()
    assert "PRIVATE" not in "".join(blocks.values()) and "Instructions left out" in warnings


def test_imports_share_the_cap_and_have_a_limit_of_depth(write, read):
    write("CLAUDE.md", "@1.md")
    for number in range(1, 9):
        write(f"{number}.md", f"@{number + 1}.md\n" + "A rule.\n" * 10)
    assert "6.md is more than 5 imports deep" in read()[1]
    assert "1.md was cut at line 4" in read(cap=30)[1]
