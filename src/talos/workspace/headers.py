"""The YAML header that opens a skill's or a command's Markdown file."""

import re

from talos.core.errors import TalosError
from talos.documents.display import one_line

MAX_HEADER = 20_000

_OPENING = re.compile(r"\s*+^---[ \t]*+\n", re.MULTILINE)
_CLOSING = re.compile(r"^---[ \t]*+$", re.MULTILINE)
_FIELD = re.compile(r"""^["']?([\w-]++)["']?[ \t]*+:(.*+(?:\n(?:[ \t].*+)?+$)*+)""", re.MULTILINE)
_OPENS_WITH_QUOTATION = re.compile(r"""\s*+(?:"(?:[^"\\]|\\(?s:.))*+"|'(?:[^']|'')*+')\s*+[^#\s]""")
"""As in `"Ship it" means a deploy`, which is plain text to its author and an error to YAML."""
_READ = ("name", "description", "argument-hint", "disable-model-invocation", "user-invocable")


def split_header(text: str, name: str) -> tuple[dict[str, str], str]:
    """The fields that talos uses, each as one line of text, and the body.

    Fields are read one by one, since many published headers are not valid YAML as a whole: they leave
    `description: Use when: ...` and `argument-hint: [a] [b]` unquoted.
    """
    opening = _OPENING.match(text)
    if opening is None:
        return {}, text.strip()
    closing = _CLOSING.search(text, opening.end(), opening.end() + MAX_HEADER)
    if closing is None:
        raise TalosError(f"{name} has a header that no `---` line closes within {MAX_HEADER:,} characters.")
    fields = {key.lower(): value for key, value in _FIELD.findall(text, opening.end(), closing.start())}
    return {key: _scalar(fields[key], key, name) for key in _READ if key in fields}, text[closing.end() :].strip()


def _scalar(value: str, key: str, name: str) -> str:
    if value.lstrip().startswith(("'", '"', "|", ">")) and not _OPENS_WITH_QUOTATION.match(value):
        import yaml

        try:
            value = str(yaml.load(f"field:{value}", yaml.BaseLoader)["field"])
        except (yaml.YAMLError, ValueError, TypeError, OverflowError, RecursionError) as error:
            raise TalosError(f"{name} has a `{key}` that is not valid YAML. Check its quotes.") from error
    return one_line(value)
