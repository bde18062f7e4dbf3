"""A file's bytes as text, in whatever encoding it was saved."""

import codecs
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from talos.documents.files import MAX_BYTES, Unreadable, read_bytes

BOM = "\ufeff"


class Decoded(NamedTuple):
    text: str
    """No byte order mark, every line ends in LF, and a stray byte is U+FFFD."""
    guess: str = ""
    """The codec, where the text is not Unicode. Its bytes cannot prove which, so whoever relies on it is told."""
    line: int = 0
    """With `guess`, the first line that is not UTF-8."""

    def doubts(self, name: str) -> list[str]:
        """A sentence for the user, if there is a guess."""
        cause = f"{name} is not UTF-8 at line {self.line:,}, so it was read as {self.guess}"
        return [f"{cause}, which may garble accents. Save it as UTF-8."] * bool(self.guess)


def encoding_of(data: bytes, name: str) -> str:
    """The codec that the text is in. It reads a byte order mark as U+FEFF and writes none of its own.

    Raises `Unreadable` for a binary file.
    """
    # chardet takes a tenth of a second to load, which a launch that reads only UTF-8 need not pay.
    with suppress(UnicodeDecodeError):
        if "\0" not in data.decode():
            return "utf-8"
    import chardet

    # With DOS and old Mac code pages in the running, short Windows files are often taken for those.
    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data), prefer_superset=True)
    if found["encoding"] is None:
        raise Unreadable(f"{name} is a binary file ({found['mime_type']}), not text.")
    codec = codecs.lookup(found["encoding"]).name.removesuffix("-sig")
    if codec in ("utf-16", "utf-32"):
        return f"{codec}-le" if data.startswith(codecs.BOM_LE) else f"{codec}-be"
    return codec


def decoded(data: bytes, name: str) -> Decoded:
    codec = encoding_of(data, name)
    text = data.decode(codec, "replace").removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")
    sound, stray, _ = ("" if codec.startswith("utf") else data.decode(errors="replace")).partition("\ufffd")
    return Decoded(text, codec, sound.count("\n") + 1) if stray else Decoded(text)


def decode(data: bytes, name: str) -> str:
    return decoded(data, name).text


def read_decoded(path: Path, limit: int = MAX_BYTES, name: str = "") -> Decoded:
    """A regular file of at most `limit` bytes."""
    return decoded(read_bytes(path, limit, name), name or str(path))


def read_text(path: Path, limit: int = MAX_BYTES, name: str = "") -> str:
    return read_decoded(path, limit, name).text
