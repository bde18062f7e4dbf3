"""Finding the files that a message names: `@path` mentions, and paths dropped on the terminal."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from talos.core.messages import Frozen

MAX_PATH = 4096
MAX_DROPPED = 100_000

_RANGE = r"(?::|#L?)(?P<first>[0-9]{1,9})(?:(?P<dash>-)L?(?P<last>[0-9]{1,9})?)?"
_START = r"""(?<![^\s(\[{"'，。、：；（「\u3040-\u9fff])@"""
_QUOTED = r'(?:[^"\\\n]|\\.)*+'
_CLOSERS = ".,;:!?)]}\"'`*"
_WIDE_CLOSERS = "，。、：；！？）」"
_CODE_OR_MENTION = re.compile(
    r"^[ \t]*+(?P<fence>`{3,}+|~{3,}+)[^`\n]*+\n(?s:.*?)(?:^[ \t]*+(?P=fence)|\Z)|`[^`\n]*+`"
    rf'|{_START}(?:"(?P<quoted>{_QUOTED})"(?:{_RANGE})?|(?P<bare>(?:\\ |[^\s"{_WIDE_CLOSERS}])++))',
    re.MULTILINE,
)
_UNFINISHED = re.compile(rf'{_START}(?:"(?P<quoted>{_QUOTED})|(?P<bare>[^\s"]*+))\Z')
_ENDS_IN_RANGE = re.compile(rf"{_RANGE}\Z")
_FILE_NAME = re.compile(r"[^(]*\w\.[A-Za-z]\w{0,3}")


class Mention(Frozen, frozen=True):
    path: str
    first: int | None = None
    last: int | None = None
    """Lines, or the pages of a PDF. None is the file's own start or end."""


class Found(Frozen, frozen=True):
    mention: Mention
    file: Path | None
    """None where there is no such file."""


def find_mentions(text: str, folders: Sequence[Path]) -> Iterator[Found]:
    """Each distinct mention outside code, looked up in `folders` in turn.

    What names no file is a handle, a decorator or a package, and is passed over unless it is written as only a file is.
    """
    seen = set()
    for match in _CODE_OR_MENTION.finditer(text):
        if not (match["quoted"] or match["bare"]) or len(match[0]) > MAX_PATH or match[0] in seen:
            continue
        seen.add(match[0])
        if match["quoted"]:
            found = _first_that_exists([_mention(_unescape(match["quoted"]), match)], folders)
        else:
            word = match["bare"].replace("\\ ", " ")
            found = locate(word, folders)
            if not found.file:
                found = locate(word.rstrip(_CLOSERS).removesuffix("'s"), folders)
        # An @ before nothing but dots and slashes is punctuation, though a folder goes by that name.
        if found.mention.path.strip("./~") and (
            found.file or match["quoted"] or _FILE_NAME.fullmatch(found.mention.path)
        ):
            yield found


def locate(word: str, folders: Sequence[Path]) -> Found:
    """A path that may end in a range. A file whose name really ends so comes first."""
    readings = [Mention(word)]
    if match := _ENDS_IN_RANGE.search(word):
        readings.append(_mention(word[: match.start()], match))
    return _first_that_exists(readings, folders)


def mention_at(text: str, cursor: int) -> tuple[int, str] | None:
    """Where the mention that is being typed starts, and its path so far."""
    match = _UNFINISHED.search(text, max(0, cursor - MAX_PATH), cursor)
    if match is None:
        return None
    return match.start(), _unescape(match["quoted"]) if match["bare"] is None else match["bare"]


def write_mention(path: str) -> str:
    """The text that mentions `path`, quoted if it has to be."""
    if re.fullmatch(r"[\w./~+@-]*[\w/]", path):
        return f"@{path}"
    return '@"' + re.sub(r'["\\]', r"\\\g<0>", path) + '"'


def dropped_paths(pasted: str) -> list[Path]:
    """The files of a paste that holds nothing else. Terminals send them bare, quoted, escaped or as URLs."""
    pasted = pasted.strip()
    if len(pasted) > MAX_DROPPED or not pasted.lstrip("'\"").startswith(("/", "~/", "file://")):
        return []
    for words in (pasted.splitlines(), split_words(pasted)):
        paths = [_dropped(word) for word in words]
        if all(path.is_absolute() and os.path.isfile(path) for path in paths):  # noqa: PTH113
            return paths
    return []


def split_words(text: str) -> list[str]:
    """As a shell splits them, or at white space where a quote is left open, as an apostrophe leaves one."""
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()


def _dropped(word: str) -> Path:
    if url := re.match(r"file://(?:localhost)?(/.*)", word):
        return Path(unquote(url[1], errors="surrogateescape"))
    return _expand(word)


def _first_that_exists(readings: list[Mention], folders: Sequence[Path]) -> Found:
    for mention in readings:
        for folder in folders:
            file = folder / _expand(mention.path)
            if mention.path and os.path.lexists(file):
                return Found(mention, file)
    return Found(readings[-1], None)


def _expand(path: str) -> Path:
    return Path.home() / path[2:] if path.startswith("~/") else Path(path)


def _mention(path: str, match: re.Match[str]) -> Mention:
    last = match["last"] if match["dash"] else match["first"]
    return Mention(path, int(match["first"]) if match["first"] else None, int(last) if last else None)


def _unescape(quoted: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", quoted)
