import difflib

from talos.tui.transcript.diff import diff_pieces
from talos.tui.transcript.rows import PIECE
from tests.tui.transcript.drawing import lines_of, look_of, rows_of


def pieces(old, new, path="a.py", known=""):
    diff = "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True), f"a/{path}", f"b/{path}", n=1))
    return list(diff_pieces(diff, known=known))


def test_lines_have_their_numbers_and_signs_and_hunks_are_set_apart():
    old = "".join(f"line {n}\n" for n in range(1, 12))
    assert lines_of(pieces(old, old.replace("line 1\n", "").replace("11", "eleven"))) == [
        *("a.py", "  1 - line 1", "  1   line 2", "  ⋮"),
        *("  9   line 10", " 11 - line 11", " 10 + line eleven"),
    ]


def test_code_is_highlighted_by_the_name_of_its_file_and_the_changed_words_are_marked():
    drawn = pieces("for row in rows[:-1]:\n", "for row in rows:\n", known="a.py")
    assert "code-keyword" in look_of(drawn, "for")
    changed = [text for row in rows_of(drawn) for text, look in row.spans if "words-removed" in look]
    assert "".join(changed) == "[:-1]"


def test_a_removed_line_that_looks_like_a_header_is_shown():
    assert lines_of(pieces("-- a/comment\n", "++ b/other\n", "q.sql")) == [
        "q.sql",
        " 1 - -- a/comment",
        " 1 + ++ b/other",
    ]


def test_control_codes_are_shown_and_a_carriage_return_only_where_it_may_be_the_change():
    assert lines_of(pieces("a\r\n", "\x1b[8mb\r\n", known="a.py")) == [" 1 - a", " 1 + ␛[8mb"]
    assert lines_of(pieces("a\r\n", "a\n", known="a.py")) == [" 1 - a␍", " 1 + a"]


def test_a_huge_line_is_shown_whole_in_short_pieces():
    drawn = pieces("", "x" * 20_000 + "\n", known="a.py")
    assert max(len(piece.text) for piece in drawn) <= PIECE
    assert "".join(row.content for row in rows_of(drawn)) == "x" * 20_000


def test_what_is_not_a_diff_is_shown_as_it_is():
    assert lines_of(diff_pieces("Binary files differ\n-old\n+new")) == ["Binary files differ", "-old", "+new"]
