"""The tokenizer's counts, kept so that each text is counted once."""

import hashlib
from collections.abc import Iterable, Mapping
from sqlite3 import Connection


def known(connection: Connection, texts: Iterable[str]) -> dict[str, int]:
    rows = ((text, connection.execute("SELECT tokens FROM counts WHERE hash = ?", (_hash(text),))) for text in texts)
    return {text: tokens for text, cursor in rows for (tokens,) in cursor}


def keep(connection: Connection, counts: Mapping[str, int]) -> None:
    rows = [(_hash(text), tokens) for text, tokens in counts.items()]
    connection.executemany("INSERT OR REPLACE INTO counts VALUES (?, ?)", rows)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
