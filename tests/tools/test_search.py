import pytest


@pytest.fixture(params=["git", "plain"])
def tree(request, project):
    if request.param == "git":
        request.getfixturevalue("git")
    files = {
        ".gitignore": "build/\n*.log\n",
        "src/a.py": "x\nneedle = 1\n",
        "src/b.ts": "needle\r\n",
        "src/c.log": "needle",
    }
    for name, text in (files | {"build/out.py": "needle\n", "data.bin": "needle\0", ".env": "needle=abc\n"}).items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_bytes(text.encode())


async def test_ignore_rules_hold_in_and_outside_git(tree, agent):
    lines, names = await agent.turn(("search", {"pattern": r"need\w+"}), ("search", {"glob": "*.{py,ts}"}))
    assert lines.text == "src/a.py:2:needle = 1\nsrc/b.ts:1:needle" and lines.trace.outcome == "2 matches"
    assert names.text == "src/a.py\nsrc/b.ts"


async def test_path_and_glob_narrow_it(tree, agent):
    cases = [
        {"glob": "*.ts"},
        {"glob": "!*.py"},
        {"glob": "src/**/*.ts"},
        {"path": "src/b.ts"},
        {"pattern": "(?i)NEEDLE$"},
    ]
    results = await agent.turn(*(("search", {"pattern": "needle"} | case) for case in cases))
    assert [result.text for result in results] == ["src/b.ts:1:needle"] * len(cases)


async def test_a_subfolder_obeys_the_rules_above_it(tree, agent):
    lines, names = await agent.turn(("search", {"pattern": "needle", "path": "src"}), ("search", {"path": "src"}))
    assert lines.text == "src/a.py:2:needle = 1\nsrc/b.ts:1:needle" and names.text == "src/a.py\nsrc/b.ts"


async def test_an_ignored_folder_is_searched_when_it_is_named(tree, agent):
    assert (await agent.call("search", pattern="needle", path="build")).text == "build/out.py:1:needle"


async def test_a_hit_in_a_minified_file_is_cut_around_the_match(agent, project):
    (project / "min.js").write_text("a" * 2_000_000 + "needle" + "b" * 2_000_000)
    text = (await agent.call("search", pattern="needle")).text
    assert "aneedleb" in text and len(text) < 400


async def test_many_hits_stop_at_the_limit_and_say_so(agent, project):
    (project / "f").write_text("needle\n" * 500_000)
    result = await agent.call("search", pattern="needle")
    assert result.trace.outcome == "over 200 matches" and "There are more" in result.text


async def test_a_broken_regex_or_one_like_an_option_is_text(agent, project):
    (project / "f").write_text("call(x) --help\n")
    broken, option = await agent.turn(("search", {"pattern": "call("}), ("search", {"pattern": "--help"}))
    assert broken.text.startswith("f:1:call(x)") and "plain text" in broken.text
    assert option.text == "f:1:call(x) --help"


async def test_a_named_file_is_searched_in_any_encoding(agent, project):
    (project / "f").write_text("un café\n", "utf-16")
    assert "UTF-16" in (await agent.call("search", pattern="café")).text
    assert (await agent.call("search", pattern="café", path="f")).text == "f:1:un café"


async def test_links_are_not_followed_out_of_the_project(agent, project, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/f").write_text("needle")
    (project / "folder").symlink_to(tmp_path / "other")
    (project / "file").symlink_to(tmp_path / "other/f")
    results = await agent.turn(
        *(("search", {"pattern": "needle", "glob": glob}) for glob in ("", "../other/*", "folder/*"))
    )
    assert not any(":needle" in result.text for result in results)


async def test_a_glob_or_a_name_that_cannot_be_is_refused(agent):
    assert "`glob` is not valid" in (await agent.call("search", glob="[z-a]")).text
    assert "too long" in (await agent.call("search", path="x" * 300)).text
