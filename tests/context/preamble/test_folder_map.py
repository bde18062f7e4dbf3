from hypothesis import given
from hypothesis import strategies as st

from talos.context.preamble.folder_map import folder_map
from talos.workspace.files import Files, Overview

PATHS = [
    "README.md",
    ".gitignore",
    "data.csv",
    "src/shop/a.py",
    "src/shop/api/b.py",
    "src/shop/api/v1/c.py",
    "tests/t.py",
]


def drawn(paths, cap=2_400, **known):
    return folder_map(Overview(Files(sorted(paths), **known)), cap)


def test_it_shows_folders_with_counts_and_the_key_files_first():
    lines = ["7 files.", "README.md, data.csv, .gitignore", "src/shop/ 3", " api/ 2", "  v1/ 1", "tests/ 1"]
    assert drawn(PATHS).split("\n") == ["<map>", *lines, "</map>"]


def test_over_its_budget_it_drops_whole_levels_and_says_so():
    paths = [f"{top}/part{number}/{inner}/a" for top in "ab" for number in range(5) for inner in ("left", "right")]
    text = drawn(paths, cap=250)
    assert text.count("part") == 10 and "left/" not in text and "[Folders below level 2 are left out.]" in text


def test_where_the_first_level_is_too_long_the_largest_folders_stay():
    text = drawn([*(f"folder{number}/a" for number in range(500)), "z/a", "z/b"], cap=200)
    assert "\nz/ 2\n" in text and "more folders are left out" in text


def test_an_empty_folder_and_a_partial_list_are_declared():
    assert "No files." in drawn([])
    partial = drawn(PATHS, complete=False, unopened=("videos/",))
    assert "Too many files to count" in partial and "\ntests/\nvideos/\n" in partial


@given(st.sets(st.lists(st.sampled_from(["a", "a-b", "a0", "é\n"]), max_size=4).map(tuple)), st.integers(200, 400))
def test_it_keeps_to_its_cap_and_every_count_is_right(folders, cap):
    paths = ["/".join((*folder, "file")) for folder in folders]
    text = drawn(paths, cap)
    assert len(text) <= cap
    trail = []
    for line in text.split("\n"):
        label, slash, count = line.rpartition("/ ")
        if slash and "é" not in "".join(trail := [*trail[: len(label) - len(label.lstrip())], f"{label.lstrip()}/"]):
            assert int(count) == sum(path.startswith("".join(trail)) for path in paths)
