-- The tables of format 1, to which blocks.sql adds. docs/format.md explains them,
-- and changes with them.

CREATE TABLE meta (
  name  TEXT PRIMARY KEY,
  value NOT NULL
) WITHOUT ROWID;

CREATE TABLE owners (
  number INTEGER PRIMARY KEY,
  name   TEXT NOT NULL UNIQUE,
  bytes  INTEGER NOT NULL DEFAULT 0,
  extra  TEXT
);

CREATE TABLE access_tokens (
  hash    BLOB PRIMARY KEY,
  owner   INTEGER NOT NULL REFERENCES owners,
  name    TEXT NOT NULL,
  created INTEGER NOT NULL,
  revoked INTEGER,
  extra   TEXT
) WITHOUT ROWID;

CREATE TABLE tombstones (
  owner  INTEGER NOT NULL REFERENCES owners,
  digest BLOB NOT NULL,
  time   INTEGER NOT NULL,
  PRIMARY KEY (owner, digest)
) WITHOUT ROWID;

CREATE TABLE sessions (
  number        INTEGER PRIMARY KEY,
  owner         INTEGER NOT NULL REFERENCES owners,
  id            TEXT NOT NULL,
  created       INTEGER NOT NULL,
  parent        TEXT,
  agent         TEXT,
  model         TEXT,
  repo          TEXT,
  branch        TEXT,
  revision      TEXT,
  folder        TEXT,
  started       INTEGER,
  updated       INTEGER,
  leaf          BLOB,
  source_path   TEXT,
  source_format TEXT,
  source_offset INTEGER,
  source_digest BLOB,
  events        INTEGER NOT NULL DEFAULT 0,
  tool_calls    INTEGER NOT NULL DEFAULT 0,
  folds         INTEGER NOT NULL DEFAULT 0,
  expires       INTEGER,
  extra         TEXT,
  UNIQUE (owner, id)
);
CREATE INDEX sessions_by_parent ON sessions (owner, parent) WHERE parent IS NOT NULL;

CREATE TABLE units (
  owner    INTEGER NOT NULL REFERENCES owners,
  path     TEXT NOT NULL,
  agent    TEXT,
  size     INTEGER NOT NULL,
  modified INTEGER NOT NULL,
  changed  INTEGER NOT NULL,
  inode    INTEGER NOT NULL,
  digest   BLOB,
  settled  INTEGER NOT NULL,
  skipped  INTEGER NOT NULL,
  extra    TEXT,
  PRIMARY KEY (owner, path)
) WITHOUT ROWID;

CREATE TABLE bodies (
  number    INTEGER PRIMARY KEY,
  owner     INTEGER NOT NULL REFERENCES owners,
  hash      BLOB NOT NULL,
  size      INTEGER NOT NULL,
  in_search INTEGER NOT NULL,
  packed    BLOB NOT NULL,
  UNIQUE (owner, hash)
);

CREATE TABLE entries (
  number   INTEGER PRIMARY KEY, -- that of its first event
  session  INTEGER NOT NULL REFERENCES sessions,
  events   INTEGER NOT NULL,
  parent   BLOB,
  digest   BLOB NOT NULL,
  role     TEXT,
  api      TEXT,
  reply    TEXT,
  folder   TEXT,
  compacts INTEGER NOT NULL,
  kept     INTEGER NOT NULL,
  extra    TEXT,
  envelope BLOB NOT NULL
);
CREATE INDEX entries_by_session ON entries (session);

CREATE TABLE events (
  number        INTEGER PRIMARY KEY,
  owner         INTEGER NOT NULL REFERENCES owners,
  session       INTEGER NOT NULL REFERENCES sessions,
  entry         INTEGER NOT NULL REFERENCES entries,
  body          INTEGER REFERENCES bodies,
  searchable    INTEGER NOT NULL,
  time          INTEGER, -- of its entry
  role          TEXT,    -- 'tool' for a result, whichever role carried it
  id            BLOB NOT NULL,
  ref           TEXT NOT NULL,
  kind          TEXT,
  origin        TEXT,
  tool          TEXT,
  call_id       TEXT,
  call          BLOB,
  status        TEXT,
  exit          INTEGER NOT NULL,
  has_exit      INTEGER NOT NULL,
  images        INTEGER NOT NULL,
  opaque_tokens INTEGER NOT NULL,
  display_chars INTEGER NOT NULL,
  erased        TEXT,
  extra         TEXT,
  UNIQUE (owner, ref)
);
CREATE INDEX events_by_body ON events (body, time) WHERE body IS NOT NULL;
CREATE INDEX events_by_session ON events (session, body, time) WHERE searchable;

CREATE TABLE records (
  number  INTEGER PRIMARY KEY,
  session INTEGER NOT NULL REFERENCES sessions,
  anchor  BLOB NOT NULL,
  kind    TEXT NOT NULL,
  key     TEXT NOT NULL,
  time    INTEGER NOT NULL,
  detail  TEXT NOT NULL,
  packed  BLOB NOT NULL,
  UNIQUE (session, anchor, kind, key)
);

CREATE TABLE requests (
  number             INTEGER PRIMARY KEY,
  session            INTEGER NOT NULL REFERENCES sessions,
  leaf               BLOB,
  window_id          INTEGER NOT NULL,
  api                TEXT,
  model              TEXT,
  settings           TEXT,
  full_tokens        INTEGER NOT NULL,
  view_tokens        INTEGER NOT NULL,
  input_tokens       INTEGER NOT NULL,
  cache_read_tokens  INTEGER NOT NULL,
  cache_write_tokens INTEGER NOT NULL,
  output_tokens      INTEGER NOT NULL,
  time               INTEGER,
  prompt             INTEGER REFERENCES bodies,
  tools              INTEGER REFERENCES bodies,
  extra              TEXT
);
CREATE INDEX requests_by_session ON requests (session);

-- A row's number is its body's. The terms arrive split, so the tokenizer only
-- has to cut at spaces.
CREATE VIRTUAL TABLE search USING fts5 (terms, content='', contentless_delete=1, tokenize='ascii');
-- Room for a whole append in memory, so that it is written as one segment.
INSERT INTO search (search, rank) VALUES ('hashsize', 16777216);
-- Wider merges rewrite each term half as often, and a lookup hardly notices.
INSERT INTO search (search, rank) VALUES ('automerge', 16);
INSERT INTO search (search, rank) VALUES ('crisismerge', 32);

-- The terms of the latest few bodies, until they fill a segment of search.
CREATE TABLE staged (
  body  INTEGER PRIMARY KEY,
  terms BLOB NOT NULL
);
