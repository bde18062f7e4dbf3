import pytest
from hypothesis import given
from hypothesis import strategies as st

from talos.core.errors import TalosError
from talos.workspace.commands import fill

PIECES = [*"$$@{}[]:019 '\"\\\n٣é", "$ARGUMENTS", "${@:", "$1"]
NOISE = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@pytest.mark.parametrize(
    ("template", "arguments", "message"),
    [
        ("Fix $ARGUMENTS; $@", 'a "b c"', 'Fix a "b c"; a "b c"'),
        ("$2 then $1", 'a "b c"', "b c then a"),
        ("@$1 @$2", "'my notes.txt' a.py:3", '@"my notes.txt" @a.py:3'),
        ("$1 then $0", "a b", "b then a"),
        ("$ARGUMENTS[1] ${@:2} / ${@:1:2}", "a b c", "b b c / a b"),
        ("$1: awk '{print $3}' for $100 or $1.50", "a", "a: awk '{print $3}' for $100 or $1.50"),
        ("$1 $2", "it's $1", "it's $1"),
        ("Review.", "the tests", "Review.\n\nthe tests"),
        ("Review $ARGUMENTS", "", "Review "),
    ],
)
def test_arguments_go_in_their_places(template, arguments, message):
    assert fill(template, arguments) == message


@pytest.mark.parametrize(("template", "size"), [("$@", 100_001), ("$@ " * 100_000, 1000)], ids=["long", "repeated"])
def test_a_message_cannot_grow_without_bound(template, size):
    with pytest.raises(TalosError, match="characters"):
        fill(template, "a" * size)


@given(NOISE, NOISE)
def test_arguments_arrive_word_for_word_whatever_the_template(template, arguments):
    assert fill(f"{template} <$ARGUMENTS>", arguments).endswith(f" <{arguments}>")
