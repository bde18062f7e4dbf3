import pytest
from hypothesis import given
from hypothesis import strategies as st

from talos.core.errors import ToolError
from talos.tools.arguments import parse, spec
from talos.tools.edit import Arguments as Edit
from talos.tools.read import Arguments as Read


def test_a_schema_has_only_types_and_required_names():
    assert spec("read", "Reads.", Read).parameters == {
        "type": "object",
        "properties": {"path": {"type": "string"}, "offset": {"type": "integer"}, "limit": {"type": "integer"}},
        "required": ["path"],
    }


@pytest.mark.parametrize(
    "text",
    [
        '{"path": "a", "offset": "3", "limit": null}',
        '{"file_path": "a", "startLine": 3.0, "description": "look"}',
        '```json\n{"path": "a", "offset": 3}\n```',
        '"{\\"path\\": \\"a\\", \\"offset\\": 3}"',
        '{"name": "read", "arguments": {"path": "a", "offset": 3}}',
        '{"path": "a", "offset": 3}}',
    ],
)
def test_near_misses_are_understood(text):
    assert parse(text, Read) == Read("a", 3)


def test_raw_line_breaks_in_strings_are_kept():
    assert parse('{"path": "a", "old_string": "1\n2", "new_string": "", "replace_all": "true"}', Edit) == Edit(
        "a", "1\n2", "", True
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"path": "a', "cut off"),
        ("", "missing required field `path`"),
        ("[1]", "not a JSON object"),
        ('{"path": "a", "append": true}', "no argument `append`"),
        ('{"path": "a", "file": "b"}', "given twice"),
        ('{"path": "a"}{"path": "b"}', "more text"),
        ('{"path": "a", "limit": "ten"}', "`limit`"),
        ('{"path": "\\ud800"}', "surrogate"),
        pytest.param("[" * 100_000, "recursion", id="deep"),
    ],
)
def test_what_is_ambiguous_is_refused_with_the_expected_names(text, cause):
    with pytest.raises(ToolError, match=cause) as error:
        parse(text, Read)
    assert "path, offset?, limit?" in str(error.value)


@given(st.text('{}[]":, \\nulpath1e.-`'))
def test_any_text_parses_or_is_a_tool_error(text):
    try:
        assert isinstance(parse(text, Read).path, str)
    except ToolError as error:
        assert str(error).startswith("Bad arguments")
