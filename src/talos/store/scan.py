"""Looking for literal text in a chat's log, without decoding the messages that cannot hold it."""

import re
from sqlite3 import Connection

from talos.core.entries import Entry
from talos.store import log

_QUERY = (
    "SELECT id FROM entries WHERE chat = ? AND id >= ? AND id < ? AND "
    "(kind IN ('version', 'rewrite', 'notice') OR CAST(payload AS TEXT) LIKE ?) ORDER BY id"
)


def sift(connection: Connection, chat: int, text: str, ids: range) -> list[Entry]:
    """The messages that hold the words in order and in any case, and the entries that front ends word themselves."""
    pattern = re.sub("%+", "%", "".join(each if _is_literal(each) else "%" for each in f" {text} "))
    found = connection.execute(_QUERY, (chat, ids.start, ids.stop, pattern)).fetchall()
    return [entry for (id,) in found if (entry := log.get(connection, chat, id))]


def _is_literal(character: str) -> bool:
    """JSON escapes some characters, and LIKE knows the cases of ASCII only."""
    caseless = character.isascii() or character.lower() == character.upper()
    return caseless and character.isprintable() and character not in ' "\\'
