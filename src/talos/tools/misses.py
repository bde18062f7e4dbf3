"""Why an edit's text was not found, with what the model needs to get it right at the next try."""

import re

from talos.workspace.masking import MASK

MAX_QUOTED_LINES = 60
MAX_QUOTED = 4000


def explain_miss(name: str, text: str, old: str, new: str) -> str:
    miss = f"`old` was not found in {name}."
    if MASK in old:
        return f"{miss} {MASK} stands for a secret and is not in the file. Edit the text beside it."
    lines, wanted = text.split("\n"), old.strip("\n").split("\n")
    span = _ignoring_blanks(lines, old)
    if span:
        found = "\n".join(lines[span[0] : span[1]])
        if ("\t" in found) != ("\t" in old):
            cause = "The file has tabs where you sent spaces." if "\t" in found else "The file has spaces, not tabs."
        else:
            cause = "It differs only in indentation, blank lines or other white space."
        return f"{miss} {cause} {_quote(lines, *span)}"
    unnumbered = re.sub(r"(?m)^ *\d+[:|\t] ?", "", old)
    if unnumbered != old and (span := _ignoring_blanks(lines, unnumbered)):
        return f"{miss} Leave the line numbers out. {_quote(lines, *span)}"
    if "\\n" in old and (span := _ignoring_blanks(lines, old.replace("\\n", "\n").replace("\\t", "\t"))):
        return f"{miss} It has a backslash and n where the file has a line break. {_quote(lines, *span)}"
    if done := len(new.strip()) > 5 and new in text:
        miss += f" `new` is already at line {text.count(chr(10), 0, text.index(new)) + 1}, so this may be done."
    start = _closest(lines, wanted)
    if start is None:
        return miss if done else f"{miss} Nothing there is like it. Read the file, or search for the text."
    return f"{miss} This comes closest. {_quote(lines, start, min(start + len(wanted), len(lines)))}"


def _ignoring_blanks(lines: list[str], old: str) -> tuple[int, int] | None:
    """The lines that hold `old` if white space does not count."""
    squeezed, wanted = ["".join(line.split()) for line in lines], "".join(old.split())
    position = "".join(squeezed).find(wanted) if wanted else -1
    if position < 0:
        return None
    first, passed = 0, 0
    for index, line in enumerate(squeezed):
        passed += len(line)
        first = index + 1 if passed <= position else first
        if passed >= position + len(wanted):
            break
    return first, index + 1


def _closest(lines: list[str], wanted: list[str]) -> int | None:
    """Its longest lines each vote for where the text starts."""
    from rapidfuzz import fuzz, process

    bare = [line.strip()[:300] for line in lines]
    votes: dict[int, float] = {}
    for place in sorted(range(len(wanted)), key=lambda place: -len(wanted[place].strip()))[:5]:
        for _, score, index in process.extract(wanted[place].strip()[:300], bare, scorer=fuzz.ratio, score_cutoff=55):
            start = max(index - place, 0)
            votes[start] = votes.get(start, 0) + score
    return max(votes, key=votes.__getitem__, default=None)


def _quote(lines: list[str], start: int, end: int) -> str:
    end = min(end, start + MAX_QUOTED_LINES)
    return f"Copy `old` exactly from lines {start + 1}-{end}:\n" + "\n".join(lines[start:end])[:MAX_QUOTED]
