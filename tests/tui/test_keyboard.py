import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual.events import Key, Paste

from talos.tui.keyboard import Keyboard


def read(*chunks):
    keyboard = Keyboard()
    messages = [message for chunk in chunks for message in keyboard.feed(chunk)] + list(keyboard.pause())
    return [each.key if isinstance(each, Key) else (each.text,) for each in messages if isinstance(each, Key | Paste)]


@pytest.mark.parametrize("sequence", [b"\n", b"\x1b\r", b"\x1b[27;2;13~"])
def test_every_spelling_of_a_new_line_adds_one(sequence):
    assert read(b"a" + sequence + b"b") == ["a", "ctrl+j", "b"]


def test_typing_that_ends_in_enter_is_still_typing():
    assert read(b"hi\r") == ["h", "i", "enter"]


def test_many_lines_at_once_are_a_paste_even_where_the_terminal_does_not_say_so():
    assert read(b"a\rb\rc\rd", b"e\r") == [("a\rb\rc\rde\r",)]


@given(st.text(st.characters(codec="utf-8"), max_size=30), st.integers(1, 9))
def test_a_marked_paste_arrives_whole_however_the_reads_divide_it(text, size):
    rest = f"{text}\x1b[201~z".encode()
    chunks = [rest[start : start + size] for start in range(0, len(rest), size)]
    assert read(b"a\x1b[200~", *chunks) == ["a", (text,), "z"]


def test_a_character_split_between_reads_is_joined_and_an_invalid_byte_does_no_harm():
    data = "語".encode()
    assert read(data[:1], data[1:], b"\xffa") == ["語", "replacement_character", "a"]
