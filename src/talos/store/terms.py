"""How text is cut into words for search, the same way in an index and in a query.

SQLite's tokenizer splits at punctuation, so it already takes snake_case and paths apart. This adds what it lacks:
breaks inside camelCase and in scripts written without spaces, and plain spellings of accented words.
"""

import re
import unicodedata
from collections.abc import Iterator

from talos.core.errors import ToolError
from talos.documents.display import well_formed

BREAK = "\x1f"
"""Marks a break that the text does not have. The tokenizer splits there, and removing it gives the text back."""
MAX_QUERY = 1_000

# Thai and Lao, Myanmar, Khmer, kana, Han, Hangul and emoji: each character is a word, and a query is a phrase of them.
_UNSPACED = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
    "\U0001f300-\U0001faff\U00020000-\U000323af]"
)
_MARKS = "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]"
# It starts with the capital, not with a look behind, so that the engine skips all other characters at once.
_HUMP = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]))")
_WORD = re.compile(r"[^\W_]+")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"})


def spaced(text: str) -> str:
    """The text as an index holds it."""
    if not text.isascii():
        text = re.sub(f"({_UNSPACED}+)", _apart, unicodedata.normalize("NFKC", text))
    return _HUMP.sub(lambda capital: BREAK + capital[0], text.replace("\0", " "))


def fold(text: str) -> str:
    """Without letter case or accents."""
    if text.isascii():
        return text.lower()
    bare = re.sub(_MARKS, "", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare.translate(_LETTERS))


def variants(text: str) -> str:
    """Other spellings by which its words are found: "github" for GitHub, "strasse" for Straße."""
    if not text.isascii():
        text = re.sub(f"{_UNSPACED}+", " ", re.sub(_MARKS, "", unicodedata.normalize("NFKC", text)))
    chunks = " ".join(chunk for chunk in set(text.split()) if not chunk.isascii() or not chunk.islower())
    odd = (word for word in set(_WORD.findall(chunks)) if not word.isascii() or _HUMP.search(word))
    return fold(" ".join(sorted(odd)))


def words(query: str) -> list[str]:
    """What the user set apart with spaces or kept together with quotes, without what holds no letter or digit."""
    if len(query) > MAX_QUERY:
        raise ToolError(f"The query has {len(query):,} characters, and the limit is {MAX_QUERY:,}. Use a few words.")
    found = (quoted or bare for quoted, bare in re.findall(r'"([^"]+)"|(\S+)', well_formed(query)))
    return [word for word in found if _WORD.search(word)]


def atoms(query: str) -> list[str]:
    """Its smallest pieces that still mean something: parts of identifiers, and pairs of unspaced characters."""
    if query.isascii():
        return list(dict.fromkeys(_WORD.findall(spaced(query))))
    pieces: list[str] = []
    for number, run in enumerate(re.split(f"({_UNSPACED}+)", unicodedata.normalize("NFKC", query))):
        pairs = (run[at : at + 2] for at in range(max(len(run) - 1, 1)))
        pieces += pairs if number % 2 else _WORD.findall(spaced(re.sub(_MARKS, "", run)))
    return list(dict.fromkeys(pieces))


def cut(text: str, size: int) -> Iterator[tuple[int, str]]:
    """Pieces of at most `size` characters, with their offsets, that end at a paragraph, line or word if they can."""
    start = 0
    while start < len(text):
        end = start + size
        if end < len(text):
            breaks = ((text.rfind(gap, start + size // 2, end), gap) for gap in ("\n\n", "\n", " ", "。", ","))
            end = next((at + len(gap) for at, gap in breaks if at >= 0), end)
        yield start, text[start:end]
        start = end


def _apart(run: re.Match[str]) -> str:
    return f"{BREAK}{BREAK.join(run[0])}{BREAK}"
