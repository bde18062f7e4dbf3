"""Ranked full-text search, the same for chats, summaries, the Library and memory.

An index holds passages. A passage's rowid is its address: its owner (a chat, a document or a memory), the item in
the owner (an entry or a page), and its number in the item. So one owner is one range of rowids.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from sqlite3 import Connection
from typing import Literal, NamedTuple

from talos.core.messages import Frozen
from talos.documents.display import one_line
from talos.store.snippets import Snippet, snippet
from talos.store.terms import atoms, cut, fold, spaced, variants, words

Index = Literal["log_index", "summary_index", "library_index", "memory_index"]

OWNER_SHIFT = 40
ITEM_SHIFT = 16
PASSAGE = 1_500
"""The most characters in a passage."""
BATCH = 48_000
"""Characters to index in one transaction, which then takes a few milliseconds."""
REMOVED_A_STEP = BATCH // PASSAGE
CANDIDATES = 5_000
"""Only so many of a query's matches are ranked, the newest, which bounds its time however common its words are."""
MAX_TERMS = 32
SHORTEST_PREFIX = 3


class Row(NamedTuple):
    rowid: int
    title: str
    text: str
    variants: str
    start: int


class Hit(Frozen, frozen=True):
    owner: int
    item: int
    start: int
    """Where the passage starts in the item's text."""
    snippet: Snippet


class Among(Frozen, frozen=True):
    """The owners to search: the rows of a table that meet a condition."""

    table: str
    condition: str
    values: tuple[object, ...] = ()


def address(owner: int, item: int = 0) -> int:
    return (owner << OWNER_SHIFT) + (item << ITEM_SHIFT)


def within(owner: int, item: int = 0) -> range:
    """The rowids of one owner, or of one of its items."""
    return range(address(owner, item), address(owner, item + 1) if item else address(owner + 1))


def rows(owner: int, item: int, text: str, title: str = "") -> Iterator[Row]:
    """An item's passages. This is the slow half of indexing, so it is done before the transaction."""
    for number, (start, passage) in enumerate(islice(cut(text or title, PASSAGE), 1 << ITEM_SHIFT)):
        yield Row(address(owner, item) + number, spaced(title), spaced(passage), variants(f"{title} {passage}"), start)
        title = ""


def add(connection: Connection, index: Index, passages: Iterable[Row]) -> None:
    connection.executemany(f"INSERT INTO {index} (rowid, title, text, variants, start) VALUES (?,?,?,?,?)", passages)


def remove_some(connection: Connection, index: Index, owner: int) -> bool:
    """Remove one transaction's worth of an owner's passages, and say whether there were any."""
    some = f"SELECT rowid FROM {index} WHERE rowid >= ? AND rowid < ? ORDER BY rowid LIMIT {REMOVED_A_STEP}"
    query = f"DELETE FROM {index} WHERE rowid IN ({some})"
    return connection.execute(query, (address(owner), address(owner + 1))).rowcount > 0


def search(
    connection: Connection,
    index: Index,
    query: str,
    owners: range | Among,
    limit: int,
    *,
    per: Literal["owner", "item", "passage"] = "item",
    partial: bool = True,
) -> list[Hit]:
    """The best passage of each owner or item, best first. A query has no syntax but "quotes", and cannot fail.

    The query as typed comes first, then its words in a row, in any order, and in pieces or unfinished. With
    `partial`, passages that have only some of the words follow.
    """
    finder = _Finder(connection, index, owners, limit, {"owner": OWNER_SHIFT, "item": ITEM_SHIFT}.get(per, 0))
    whole = words(query)[:MAX_TERMS]
    pieces = atoms(" ".join(whole))[:MAX_TERMS]
    typed = one_line(query).strip('"') or query.strip()
    if not pieces:
        finder.find("", typed)
    else:
        if not typed.replace(" ", "").isalnum():
            finder.find(_phrase(" ".join(whole)), typed)
        finder.find(_term(" ".join(whole)))
        finder.find(" AND ".join(map(_term, whole)))
        if '"' not in query:
            finder.find(" AND ".join([*map(_term, pieces[:-1]), _unfinished(pieces[-1])]))
            # The index holds stems: "compacti" starts "compaction", but not its stem "compact".
            for shorter in (pieces[-1][:-less] for less in (1, 2, 3) if len(pieces[-1]) - less > SHORTEST_PREFIX):
                if not finder.found:
                    finder.find(" AND ".join(map(_term, [*pieces[:-1], shorter])))
        if partial:
            finder.find_any(whole)
        if partial and not finder.found and '"' not in query:
            finder.find_any(pieces)
    return [hit for rowid in finder.found.values() for hit in _hit(connection, index, rowid, typed)]


class _Finder:
    """Gathers the best matches of one expression after another, until it has enough."""

    def __init__(self, connection: Connection, index: Index, owners: range | Among, limit: int, shift: int) -> None:
        self.found: dict[int, int] = {}
        self._connection, self._index, self._limit, self._shift = connection, index, limit, shift
        self._tried = {("", "")}
        self._values: tuple[object, ...]
        if isinstance(owners, Among):
            owner = f"{owners.table}.id = {index}.rowid >> {OWNER_SHIFT}"
            self._scope = f"EXISTS (SELECT 1 FROM {owners.table} WHERE {owner} AND {owners.condition})"
            self._values = owners.values
        else:
            self._scope, self._values = "rowid >= ? AND rowid < ?", (owners.start, owners.stop)

    def find(self, expression: str, literal: str = "") -> None:
        """`literal` must be in the passage too, with its punctuation, which the index does not hold."""
        if len(self.found) >= self._limit or (expression, literal) in self._tried:
            return
        self._tried.add((expression, literal))
        holds = "instr(lower(title || text), lower(?))" if expression else "instr(text, ?)"
        conditions = {f"{self._index} MATCH ?": expression, holds: spaced(literal)}
        given = {condition: value for condition, value in conditions.items() if value}
        score = f"bm25({self._index}, 4.0, 1.0, 1.0)" if expression else "0"
        query = f"""
            SELECT passage, min(score) FROM (
                SELECT rowid AS passage, {score} AS score FROM {self._index}
                WHERE {" AND ".join([self._scope, *given])} ORDER BY rowid DESC LIMIT {CANDIDATES}
            ) GROUP BY passage >> {self._shift} ORDER BY 2, 1 DESC LIMIT {self._limit}
        """
        for rowid, _ in self._connection.execute(query, (*self._values, *given.values())).fetchall():
            if len(self.found) < self._limit:
                self.found.setdefault(rowid >> self._shift, rowid)

    def find_any(self, terms: Sequence[str]) -> None:
        """Common terms are left out once they would crowd the matches of rare ones out of the candidates."""
        if len(self.found) >= self._limit or len(terms) < 2:
            return
        matches = f"SELECT 1 FROM {self._index} WHERE {self._scope} AND {self._index} MATCH ? LIMIT {CANDIDATES}"
        counts = {
            term: self._connection.execute(f"SELECT count(*) FROM ({matches})", (*self._values, term)).fetchone()[0]
            for term in map(_term, terms)
        }
        chosen: list[str] = []
        total = 0
        for term in sorted(filter(counts.__getitem__, counts), key=counts.__getitem__):
            total += counts[term]
            if total <= CANDIDATES or not chosen:
                chosen.append(term)
        self.find(" OR ".join(chosen))


def _phrase(text: str) -> str:
    return '"' + spaced(text).replace('"', " ") + '"'


def _term(text: str) -> str:
    """As it was typed, or as one of the variants."""
    typed, plain = _phrase(text), _phrase(fold(text))
    return plain if typed.lower() == plain else f"({typed} OR {plain})"


def _unfinished(piece: str) -> str:
    # The stemmer would turn "deploy" into "deploi", which does not start "deployment".
    start = re.sub("(?<=...[aeiou])y$", "", fold(piece))
    return f"{_phrase(start)}*" if len(piece) >= SHORTEST_PREFIX else _term(piece)


def _hit(connection: Connection, index: Index, rowid: int, query: str) -> list[Hit]:
    """None if another process has just removed the passage."""
    owner, rest = divmod(rowid, 1 << OWNER_SHIFT)
    found = connection.execute(f"SELECT start, text FROM {index} WHERE rowid = ?", (rowid,)).fetchall()
    return [Hit(owner, rest >> ITEM_SHIFT, start, snippet(text, query)) for start, text in found]
