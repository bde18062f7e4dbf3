import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from talos.core.errors import TalosError
from talos.workspace.headers import split_header

PIECES = [*"\n\n :'\"|>[{&*!#\\\t\0é", "---\n", "description:", "name: ", "\\U7fffffff", "\\ud800", "a"]


@pytest.mark.parametrize(
    "written",
    [
        "Use when: it is #1",
        '"Use when: it is #1" # a comment',
        "'Use when: it is #1'",
        ">-\n  Use when:\n\n  it is #1",
        "|\n  Use when: it\n  is #1",
        "\n  Use when: it\n  is #1",
    ],
)
def test_a_description_is_read_in_each_style(written):
    text = f"\n--- \ndescription: {written}\nmetadata:\n  name: inner\nargument-hint: [a] [b]\n---\nBody\n---\nmore\n"
    assert split_header(text, "a") == (
        {"description": "Use when: it is #1", "argument-hint": "[a] [b]"},
        "Body\n---\nmore",
    )


@pytest.mark.parametrize(
    ("text", "cause"), [("---\nname: a\n", "no `---` line closes"), ('---\nname: "a\n---\n', "`name`.*quotes")]
)
def test_a_broken_header_is_explained(text, cause):
    with pytest.raises(TalosError, match=f"SKILL.md.*{cause}"):
        split_header(text, "SKILL.md")


@given(st.text("ab :'\"#\n-é[", max_size=200), st.sampled_from(["'", '"', "|", ">"]))
def test_what_a_yaml_library_writes_is_read_back(description, style):
    header = yaml.safe_dump({"description": description, "name": "n"}, default_style=style)
    assert split_header(f"---\n{header}---\n", "a")[0] == {"description": " ".join(description.split()), "name": "n"}


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_header_breaks_the_parser(noise):
    try:
        fields, _ = split_header(f"---\ndescription: {noise}\n---\nbody", "SKILL.md")
    except TalosError as error:
        assert "SKILL.md" in str(error)
    else:
        assert all(value.isprintable() for value in fields.values())


@pytest.mark.parametrize("written", ['"Ship it" means a deploy', "'a' or 'b'"])
def test_a_description_may_open_with_a_quotation(written):
    assert split_header(f"---\ndescription: {written}\n---\n", "a")[0] == {"description": written}
