package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/unelide/unelide/internal/text/rawjson"
)

const (
	sqliteMagic    = "SQLite format 3\x00"
	walHeaderBytes = 32
)

// opencodeRows lists a session's messages, each followed by its parts.
const opencodeRows = `
	SELECT id, data, time_created AS created, id AS message, 0 AS is_part FROM message WHERE session_id = ?1
	UNION ALL
	SELECT p.id, p.data, m.time_created, m.id, 1 FROM message m JOIN part p ON p.message_id = m.id WHERE m.session_id = ?1
	ORDER BY created, message, is_part, 1`

// readDatabase yields the sessions of opencode's database, one at a time.
//
// Even a reader of a write-ahead log writes to an index beside it. So a database
// that has a log is read from a private copy, and any other as immutable.
func readDatabase(path string, yield func(*Transcript, error) bool) error {
	file, options := path, "immutable=1"
	if len(fileHead(path+"-wal", walHeaderBytes)) > 0 {
		folder, err := os.MkdirTemp("", "unelide-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(folder)
		file, options = filepath.Join(folder, "copy.db"), "_pragma=locking_mode(exclusive)"
		if err := copyDatabase(file, path); err != nil {
			return err
		}
	} else {
		options += "&mode=ro"
	}
	file, err := filepath.Abs(file)
	if err != nil {
		return err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/"), RawQuery: options}
	db, err := sqlite3.OpenFlags(uri.String(), sqlite3.OPEN_READWRITE|sqlite3.OPEN_URI)
	if err != nil {
		return err
	}
	defer db.Close()
	return readSessions(db, path, yield)
}

func readSessions(db *sqlite3.Conn, path string, yield func(*Transcript, error) bool) error {
	rows, _, err := db.Prepare(opencodeRows)
	if errors.Is(err, sqlite3.ERROR) {
		return fmt.Errorf("%w: it is a SQLite database, but lacks opencode's tables", ErrNotRecognised)
	} else if err != nil {
		return err
	}
	defer rows.Close()
	sessions, _, err := db.Prepare(`SELECT * FROM session ORDER BY time_created, id`)
	if err != nil {
		return err
	}
	defer sessions.Close()
	for sessions.Step() {
		session := sessionRecord(sessions)
		text, id := slices.Concat(session.Raw, newline), session.Text("id")
		if err := rows.BindText(1, id); err != nil {
			return err
		}
		for rows.Step() {
			data := rows.ColumnBlob(1, nil)
			if o, err := rawjson.ParseObject(data); err == nil {
				data = o.SetText("id", rows.ColumnText(0)).Raw
			}
			text = append(append(text, data...), '\n')
		}
		if err := errors.Join(rows.Err(), rows.Reset()); err != nil {
			return err
		}
		if !yield(Read(path+": session "+id, bytes.NewReader(text))) {
			return nil
		}
	}
	return sessions.Err()
}

// sessionRecord spells a row of the session table as an export does, and keeps
// its other columns under their own names.
func sessionRecord(row *sqlite3.Stmt) rawjson.Object {
	var session, times rawjson.Object
	for i := range row.ColumnCount() {
		if row.ColumnType(i) == sqlite3.NULL {
			continue
		}
		name, numeric := row.ColumnName(i), row.ColumnType(i) == sqlite3.INTEGER
		value := row.ColumnBlob(i, nil)
		if !numeric && (name != "revert" || rawjson.Validate(value) != nil) {
			value = rawjson.Quote(string(value))
		}
		if event, ok := strings.CutPrefix(name, "time_"); ok {
			times = times.Set(event, value)
			session = session.Set("time", times.Raw)
		} else {
			session = session.Set(strings.Replace(name, "_id", "ID", 1), value)
		}
	}
	return session
}

// copyDatabase copies a live database and then its log, which holds every page
// that changed meanwhile unless it was restarted. A restart shows in its header.
func copyDatabase(to, from string) error {
	for range 3 {
		header := fileHead(from+"-wal", walHeaderBytes)
		err := errors.Join(copyFile(to, from), copyFile(to+"-wal", from+"-wal"))
		if bytes.Equal(header, fileHead(from+"-wal", walHeaderBytes)) {
			return err
		}
	}
	return errors.New("the database keeps changing; try again when opencode is idle")
}

func copyFile(to, from string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
