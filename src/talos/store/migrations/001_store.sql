CREATE TABLE chats (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project BLOB NOT NULL,  -- the root's path, in the file system's bytes
    title TEXT NOT NULL DEFAULT '',
    created REAL NOT NULL,
    updated REAL NOT NULL,
    head INTEGER NOT NULL DEFAULT 0,  -- the id of its last entry
    messages INTEGER NOT NULL DEFAULT 0,
    origin INTEGER REFERENCES chats ON DELETE SET NULL  -- the chat that handed off to it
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
CREATE TABLE counts (hash TEXT PRIMARY KEY, tokens INTEGER NOT NULL) WITHOUT ROWID;

-- In `project`, an empty path means every project.
CREATE TABLE documents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project BLOB NOT NULL,
    path BLOB NOT NULL,
    name TEXT NOT NULL,
    stamp TEXT NOT NULL,  -- the file's size and time when it was read
    state TEXT NOT NULL,  -- arriving, ready or leaving: a document is written and removed in many steps
    added REAL NOT NULL,
    pages INTEGER NOT NULL DEFAULT 0,
    characters INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX documents_by_path ON documents (project, path);
CREATE INDEX documents_unready ON documents (state) WHERE state != 'ready';

CREATE TABLE pages (
    document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    number INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (document, number)
);

CREATE TABLE memories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project BLOB NOT NULL,
    name TEXT NOT NULL COLLATE NOCASE,
    updated REAL NOT NULL,
    groomed REAL NOT NULL DEFAULT 0,
    text TEXT NOT NULL,
    UNIQUE (project, name)
);
CREATE INDEX memories_by_time ON memories (updated);

CREATE TABLE groomings (
    id INTEGER PRIMARY KEY,
    project BLOB NOT NULL,
    at REAL NOT NULL,
    changes BLOB NOT NULL  -- JSON
);

-- When each project's scheduled grooming last started.
CREATE TABLE schedules (project BLOB PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;

-- Where rewinds left the straight line, which decides what is still part of a chat.
CREATE INDEX entries_after_rewind ON entries (chat, id, parent) WHERE parent != id - 1;

-- Chats that were deleted since the last VACUUM.
CREATE TABLE erased (chat INTEGER PRIMARY KEY);

-- How far an index has got in a chat: the rowid that its next passage would have.
CREATE TABLE indexed (
    chat INTEGER NOT NULL REFERENCES chats ON DELETE CASCADE,
    name TEXT NOT NULL,
    mark INTEGER NOT NULL,
    PRIMARY KEY (chat, name)
) WITHOUT ROWID;

-- store/search.py describes their rows.
CREATE VIRTUAL TABLE log_index USING fts5 (
    title, text, variants, start UNINDEXED, tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE VIRTUAL TABLE summary_index USING fts5 (
    title, text, variants, start UNINDEXED, tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE VIRTUAL TABLE library_index USING fts5 (
    title, text, variants, start UNINDEXED, tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE VIRTUAL TABLE memory_index USING fts5 (
    title, text, variants, start UNINDEXED, tokenize = 'porter unicode61 remove_diacritics 2'
)
