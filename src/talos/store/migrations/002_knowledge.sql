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
