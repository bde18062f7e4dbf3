from pathlib import Path

import pytest

from talos.workspace.completion import Completer, PathIndex

FILES = ["README.md", ".gitignore", "src/shop/importer.py", "src/shop/export.py", "tests/test_importer.py", "a+b[1].c"]


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("importer", ["src/shop/importer.py", "tests/test_importer.py"]),
        ("readme", ["README.md"]),
        ("shpimp", ["src/shop/importer.py"]),
        ("src/", ["src/shop/", "src/shop/export.py", "src/shop/importer.py"]),
        ("+b[1]", ["a+b[1].c"]),
        ("^\\", []),
    ],
)
def test_the_best_match_comes_first(query, best):
    assert PathIndex(FILES).search(query, 9) == best


def test_typing_and_deleting_give_what_a_fresh_search_gives():
    index = PathIndex(FILES)
    for query in ("e", "ex", "exz", "ex", "", "t", "r"):
        assert index.search(query, 9) == PathIndex(FILES).search(query, 9)


async def test_ignored_files_and_other_folders_are_offered_only_by_their_folder(project, git, home):
    Path("build").mkdir()
    for path in (Path("build/out.log"), Path("outline.md"), home / "notes.txt"):
        path.touch()
    Path(".gitignore").write_text("build\n")
    completer = Completer(project)
    assert await completer.complete("out", 9) == ["outline.md"]
    assert await completer.complete("build/o", 9) == ["build/out.log"]
    assert await completer.complete("~/not", 9) == ["~/notes.txt"]
    assert await completer.complete("../sh", 9) == ["../shop/"]
