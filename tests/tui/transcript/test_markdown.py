import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from talos.tui.transcript.markdown import Markdown
from talos.tui.transcript.rows import PIECE
from tests.tui.transcript.drawing import lines_of, look_of, rows_of

FRAGMENTS = [
    *("\n", "\n", "\n\n", "\r\n", "  ", "    ", "\t", "- ", "1. ", "> ", "# ", "---", "```", "```py\n", "~~~\n"),
    *("| a | b |\n", "|---|--:|\n", "|", "**", "*", "`", "[", "](", ")", "<b>", "\\", "\x1b[2J", "\x00", "&#x202e;"),
    *("word ", "word ", "漢字かな", "é́", "👩‍💻", "x" * 50, "line\n" * 30),
]
documents = st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join)


def shown(text, width=40):
    return lines_of(Markdown().pieces(text), width)


def test_headings_lists_and_quotes_lose_their_marks():
    text = "# Title\n\nSome **bold** `code`.\n\n- one\n  - nested\n- two\n\n3. third\n4. fourth\n\n> quoted\n"
    assert shown(text) == [
        *("Title", "", "Some bold code.", "", "• one", "  • nested", "• two", ""),
        *("3. third", "4. fourth", "", "▎ quoted"),
    ]
    assert "bold" in look_of(Markdown().pieces(text), "bold")


@pytest.mark.parametrize(
    "text", ["[/bold]", "[x", "[red]a[/]", "<div>a</div>", "[1]: http://a.example", "pkg/__init__.py", "a_b_c", "2 * 3"]
)
def test_text_that_only_looks_like_markup_is_shown_as_typed(text):
    assert shown(text) == [text]


def test_a_task_list_has_boxes_for_bullets():
    assert shown("- [x] done\n- [ ] **open**\n- [y] other") == ["✓ done", "○ open", "• [y] other"]


def test_a_link_shows_where_it_leads():
    assert shown("[docs](http://evil.example)") == ["docs (http://evil.example)"]


def test_text_nested_too_deeply_is_still_shown():
    assert "bottom" in "".join(shown("> " * 200 + "bottom"))


def test_code_in_a_list_stays_under_its_item_and_the_numbers_go_on():
    lines = shown("1. Run:\n   ```sh\n   make\n   ```\n   Then wait.\n2. Done\n")
    assert [line for line in lines if line and "copy" not in line] == [
        "1. Run:",
        "     make",
        "   Then wait.",
        "2. Done",
    ]


def test_a_long_string_is_highlighted_as_one_across_the_chunks_of_a_fence():
    code = "x = 1\n" * 20 + '"""\n' + "import prose\n" * 10 + 'import last\n"""\nreturn x\n'
    pieces = Markdown().pieces(f"```python\n{code}```")
    assert "code-string" in look_of(pieces, "import last")
    assert "code-keyword" in look_of(pieces, "return")


def test_a_fence_is_copied_whole_and_a_shorter_marker_does_not_close_it():
    code = "```\n" + "\tline\n" * 200 + "```"
    markdown = Markdown()
    markdown.pieces(f"Look:\n````md\n{code}\n````\n~~~\nsecond")
    assert list(markdown.fences().values()) == [code, "second"]


def test_a_table_aligns_its_columns_and_wraps_the_wide_one():
    text = "| n | What |\n|--:|---|\n| 1 | a `b\\|c` |\n| 100 | far too many words for it |\n"
    assert shown(text, 22) == [
        "  n │ What",
        "────┼─────────────────",
        "  1 │ a b|c",
        "100 │ far too many",
        "    │ words for it",
    ]


def test_a_table_with_too_many_columns_becomes_records():
    names = [f"column{n}" for n in range(12)]
    lines = shown("|".join(names) + "\n" + "-|" * 12 + "\n" + "|".join(f"value{n}" for n in range(12)))
    assert lines[:12] == [f"column{n}: value{n}" for n in range(12)]


@pytest.mark.parametrize(
    "start, unit",
    [("```py\n", "x = 1\n"), ("a|b\n-|-\n", "1|2\n"), ("", "word "), ("", "x"), ("", "line\n"), ("", "- item\n")],
)
def test_growing_text_has_only_short_pieces_and_changes_only_the_last_few(start, unit):
    markdown, text = Markdown(), start + unit * 20_000
    before = list(markdown.pieces(text))
    after = markdown.pieces(text + unit * 3)
    assert after[: len(before) - 2] == before[:-2]
    assert max(len(piece.text) for piece in after) <= PIECE


@given(documents, st.integers(1, 40))
def test_streaming_gives_what_the_whole_text_gives(text, step):
    markdown = Markdown()
    for end in range(0, len(text), step):
        markdown.pieces(text[:end])
    assert markdown.pieces(text) == Markdown().pieces(text)


@given(documents, st.integers(30, 90))
def test_rows_fit_and_hold_no_control_codes(text, width):
    for row in rows_of(Markdown().pieces(text), width):
        assert cell_len(row.text.rstrip()) <= width
        assert not re.search("[\x00-\x1f\u202e]", row.text)
