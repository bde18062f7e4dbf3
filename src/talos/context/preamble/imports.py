"""Finding the `@path` imports in a CLAUDE.md."""

import re
from collections.abc import Iterator

_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_CODE_SPAN = re.compile(r"``[^`]*``|`[^`]*`")
_IMPORT = re.compile(r"(?<![^\s(])@((?:\\ |[^\s\0]){1,500})")


def imported_paths(text: str) -> Iterator[str]:
    """Each path as it is written, outside code blocks and spans. It need not name a file: `@alice` is one too."""
    fence = ""
    for line in text.split("\n"):
        mark = _FENCE.match(line)
        if fence:
            fence = "" if mark and mark[1].startswith(fence) else fence
        elif mark:
            fence = mark[1]
        elif "@" in line:
            for written in _IMPORT.findall(_CODE_SPAN.sub(" ", line)):
                yield written.partition("#")[0].rstrip(".,;:!?)").replace("\\ ", " ")
