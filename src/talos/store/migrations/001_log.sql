CREATE TABLE chats (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project BLOB NOT NULL,  -- the root's path, in the file system's bytes
    title TEXT NOT NULL DEFAULT '',
    created REAL NOT NULL,
    updated REAL NOT NULL,
    head INTEGER NOT NULL DEFAULT 0,  -- the id of its last entry
    messages INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX chats_by_project ON chats (project, updated);

CREATE TABLE entries (
    chat INTEGER NOT NULL REFERENCES chats ON DELETE CASCADE,
    id INTEGER NOT NULL,
    parent INTEGER NOT NULL,
    at REAL NOT NULL,
    kind TEXT NOT NULL,  -- a message's role, else the payload's tag
    payload BLOB NOT NULL,  -- JSON
    PRIMARY KEY (chat, id)
);
CREATE INDEX entries_by_kind ON entries (chat, kind, id);

-- The full text of capped output.
CREATE TABLE blobs (
    chat INTEGER NOT NULL REFERENCES chats ON DELETE CASCADE,
    hash TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (chat, hash)
);

-- One row a model request. They hold no text, and outlive their chat so that the bill stays true.
CREATE TABLE receipts (
    id INTEGER PRIMARY KEY,
    chat INTEGER REFERENCES chats ON DELETE SET NULL,
    at REAL NOT NULL,
    model TEXT NOT NULL,
    input INTEGER,
    output INTEGER,
    cache_read INTEGER,
    cost REAL,
    receipt BLOB NOT NULL  -- JSON
);
CREATE INDEX receipts_by_chat ON receipts (chat, id, input, cache_read, cost);

-- The tokenizer's count of a text, by the text's hash.
CREATE TABLE counts (hash TEXT PRIMARY KEY, tokens INTEGER NOT NULL) WITHOUT ROWID
