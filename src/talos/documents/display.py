"""Text made safe to put on a terminal, and to store."""

import re

_ESCAPES = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]"  # colours and cursor moves
    r"|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # titles, links and the clipboard
    r"|\x1b[ -/]*[0-Z\\^-~]"
)
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_SURROGATES = re.compile(r"[\ud800-\udfff]")


def safe(text: str) -> str:
    """For output and replies: escape sequences go, CR ends a line, and other control codes become visible."""
    if not _CONTROLS.search(text):
        return text
    return visible(_ESCAPES.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def visible(text: str) -> str:
    """For what the user must judge, such as a command or a diff: every control code is shown, and nothing goes.

    Tabs and newlines stay. Each character gives one character, so positions hold.
    """
    return _CONTROLS.sub(_picture, text)


def one_line(text: str) -> str:
    """`safe`, with each run of white space as one blank."""
    return " ".join(safe(text).split())


def well_formed(text: str) -> str:
    """Text that can be encoded: lone surrogates, as from a file name with invalid bytes, become U+FFFD."""
    return text if text.isascii() else _SURROGATES.sub("\ufffd", text)


def _picture(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"
