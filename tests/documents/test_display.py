import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talos.documents.display import one_line, safe, visible, well_formed

NOISE = st.lists(st.sampled_from([*"\x1b[]\\;0m\x07\r\n\0\x9b\u202e\u2066\udc80\x7fPaé", "\x1b[", "\x1b]"])).map(
    "".join
)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[1;31mred\x1b[0m\x1b[2J", "red"),
        ("a\x1b]0;title\x07b\x1b]52;c;Zm9v\x1b\\c", "abc"),
        ("10%\r20%\r\ndone\0", "10%\n20%\ndone␀"),
        ("\x1b]never closed\nrest", "␛]never closed\nrest"),
        ("if \u202eadmin", "if \ufffdadmin"),
        ("[/bold]\t日本 👩‍💻 שלום", "[/bold]\t日本 👩‍💻 שלום"),
    ],
)
def test_safe_drops_escape_sequences_and_keeps_the_text(text, shown):
    assert safe(text) == shown


def test_what_the_user_approves_hides_nothing():
    assert visible("ls\x1b]0;; make clean\x07\r") == "ls␛]0;; make clean␇␍"


@given(NOISE)
def test_no_control_code_gets_through(text):
    for shown in (safe(text), visible(text), one_line(text)):
        assert all(each == "\n" or unicodedata.category(each)[0] != "C" for each in shown)
        assert safe(shown) == shown
    assert len(visible(text)) == len(text)


def test_a_name_with_invalid_bytes_can_be_stored():
    assert well_formed("caf\udce9 é") == "caf\ufffd é"
