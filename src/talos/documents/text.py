"""A file's bytes as text, in whatever encoding it was saved."""

import codecs
from contextlib import suppress
from pathlib import Path

from talos.documents.files import MAX_BYTES, Unreadable, read_bytes

BOM = "\ufeff"


def encoding_of(data: bytes, name: str) -> str:
    """The codec that the text is in. It reads a byte order mark as U+FEFF and writes none of its own.

    Raises `Unreadable` for a binary file.
    """
    # chardet takes a tenth of a second to load, which a launch that reads only UTF-8 need not pay.
    with suppress(UnicodeDecodeError):
        if "\0" not in data.decode():
            return "utf-8"
    import chardet

    found = chardet.detect(data, max_bytes=len(data), prefer_superset=True)
    if found["encoding"] is None:
        raise Unreadable(f"{name} is a binary file ({found['mime_type']}), not text.")
    codec = codecs.lookup(found["encoding"]).name.removesuffix("-sig")
    if codec in ("utf-16", "utf-32"):
        return f"{codec}-le" if data.startswith(codecs.BOM_LE) else f"{codec}-be"
    return codec


def decode(data: bytes, name: str) -> str:
    """Text to read: no byte order mark, every line ends in LF, and a stray byte is U+FFFD."""
    text = data.decode(encoding_of(data, name), "replace")
    return text.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int = MAX_BYTES, name: str = "") -> str:
    """`decode` for a regular file of at most `limit` bytes."""
    return decode(read_bytes(path, limit, name), name or str(path))
