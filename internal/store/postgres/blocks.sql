-- What format 2 adds.

CREATE TABLE blocks (
  number BIGINT PRIMARY KEY,
  owner  BIGINT NOT NULL,
  pieces BIGINT NOT NULL,
  packed BYTEA NOT NULL
);

-- As for the packed columns of schema.sql.
ALTER TABLE blocks ALTER packed SET STORAGE EXTERNAL, ALTER packed SET STATISTICS 0;
