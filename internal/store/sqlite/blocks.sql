-- What format 2 adds.

CREATE TABLE blocks (
  number INTEGER PRIMARY KEY,
  owner  INTEGER NOT NULL REFERENCES owners,
  pieces INTEGER NOT NULL,
  packed BLOB NOT NULL
);
