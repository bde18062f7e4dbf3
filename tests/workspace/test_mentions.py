from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talos.workspace.mentions import Mention, dropped_paths, find_mentions, mention_at, write_mention

PIECES = [*'@@"\\`~ \n:#L-./(),\0\udc80é0１', "```", "a.py", "12", "file://", "9" * 30]
NOISE = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


@pytest.fixture
def files(project):
    for name in ("a.py", "my notes.txt", "example.com", "property", "odd:12", "app/[id].tsx", "café.md"):
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).touch()
    return project


def attached(text, folder):
    return [found.mention for found in find_mentions(text, [folder]) if found.file]


@pytest.mark.parametrize(
    ("text", "mention"),
    [
        *((text, Mention("a.py")) for text in ("@a.py", "see @a.py.", "(@a.py), ok", "@a.py's bug", "请看@a.py，谢谢")),
        *((f"@a.py{lines}", Mention("a.py", 3, 9)) for lines in (":3-9", "#L3-9", "#L3-L9", "#3-9", ":3-9?")),
        ("@a.py:3", Mention("a.py", 3, 3)),
        ("@a.py:3- on", Mention("a.py", 3)),
        ('@"my notes.txt":1-2,', Mention("my notes.txt", 1, 2)),
        ("@my\\ notes.txt", Mention("my notes.txt")),
        ("@odd:12", Mention("odd:12")),
        ("@app/[id].tsx", Mention("app/[id].tsx")),
        ("@café.md", Mention("café.md")),
        ("```\ncode\n```\n@a.py", Mention("a.py")),
    ],
)
def test_a_mention_is_found_as_people_write_it(files, text, mention):
    assert attached(text, files) == [mention]


@pytest.mark.parametrize(
    "text",
    [
        "write to ann@example.com",
        "```python\n@property\ndef a(): ...\n```",
        "~~~\n@property",
        "the `@property` or `x @a.py`",
        '@pytest.fixture\n@app.get("/a.js")\n@dataclass',
        "npm i @types/node; thanks @ann",
        "@@ -1,2 +1,2 @@ and a @ b and @. and @/ and \\@a.py",
    ],
)
def test_addresses_decorators_and_code_are_not_mentions(files, text):
    assert list(find_mentions(text, [files])) == []


def test_a_mistyped_file_is_reported_as_missing(files):
    assert [(found.mention.path, found.file) for found in find_mentions("@src/b.py:3.", [files])] == [
        ("src/b.py", None)
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("see @sr", (4, "sr")), ("@", (0, "")), ('@"my no', (0, "my no")), ("ann@ex", None), ("@a.py ", None)],
)
def test_the_mention_being_typed_is_found(text, expected):
    assert mention_at(text + "after", len(text)) == expected


@pytest.mark.parametrize(
    "form", ["{0}/my notes.txt", "'{0}/my notes.txt' ", "{0}/my\\ notes.txt", "file://{0}/my%20notes.txt\r\n"]
)
def test_a_dropped_path_is_understood_as_each_terminal_sends_it(files, form):
    assert dropped_paths(form.format(files)) == [files / "my notes.txt"]


def test_a_paste_is_a_drop_only_if_it_is_all_files(files):
    assert dropped_paths(f"{files}/a.py '{files}/café.md'") == [files / "a.py", files / "café.md"]
    for text in (f"{files}/a.py is broken", "a.py", str(files), "/compact", "", f"{files}/a.py a.py"):
        assert dropped_paths(text) == []


@given(
    st.text(st.sampled_from([*"ab1 \"'\\`@:#-.,()[]é，~"]), min_size=1, max_size=12).filter(
        lambda name: name.strip(".~")
    )
)
def test_any_completed_name_is_found_again(project, name):
    Path(name).touch()
    assert attached(f"see {write_mention(name)} now", project) == [Mention(name)]
    Path(name).unlink()


@given(NOISE)
def test_no_text_breaks_the_parsers(files, text):
    assert all(mention.path for mention in attached(text, files))
    assert all(path.is_file() for path in dropped_paths("/" + text))
    typed = mention_at(text, len(text))
    assert typed is None or text[typed[0]] == "@"
