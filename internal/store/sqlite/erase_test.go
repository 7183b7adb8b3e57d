package sqlite

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/store/sqlstore"
	"github.com/unelide/unelide/internal/store/storetest"
	"github.com/unelide/unelide/internal/transcript"
)

// watched counts the texts that are read under the write lock.
type watched struct {
	sqlstore.Dialect
	beforeWrite func()
	texts       int
}

type watchedConn struct {
	sqlstore.Conn
	texts *int
}

func (w *watched) Write(ctx context.Context, lock sqlstore.Lock, change func(sqlstore.Conn) error) error {
	w.beforeWrite()
	return w.Dialect.Write(ctx, lock, func(c sqlstore.Conn) error { return change(watchedConn{c, &w.texts}) })
}

// Close leaves the database to the store that opened it.
func (*watched) Close() error { return nil }

func (c watchedConn) Query(sql string, args []any, visit func(*sqlstore.Row) error) error {
	return c.Conn.Query(sql, args, func(r *sqlstore.Row) error {
		if strings.Contains(sql, "b.packed") {
			*c.texts++
		}
		return visit(r)
	})
}

func TestAnErasureScansBeforeItLocksAndMissesNothingAddedMeanwhile(t *testing.T) {
	const private = "the vault opens with quokkapass"
	s := open(t, tempPath(t))
	say := func(session string, events ...transcript.Event) []*transcript.Entry {
		entries := storetest.Chain(session, events...)
		if _, err := s.Append(t.Context(), transcript.Session{ID: session}, entries); err != nil {
			t.Fatal(err)
		}
		return entries
	}
	texts := []string{private}
	for i := range 200 {
		texts = append(texts, fmt.Sprint("message ", i))
	}
	ref := say("s", storetest.Messages(texts...)...)[0].Events[0].Ref
	say("other", storetest.Messages(texts[1:]...)...)

	db := &watched{Dialect: s.db, beforeWrite: func() {}}
	eraser, err := sqlstore.Open(t.Context(), db)
	if err != nil {
		t.Fatal(err)
	}
	defer eraser.Close()
	db.beforeWrite = func() {
		say("s", storetest.Messages("you said "+private)...)
		say("later", transcript.Event{Kind: transcript.Result, Tool: "history_evidence", Text: string(ref) + ": quokkapass"})
	}
	erased, err := eraser.PurgeEvent(t.Context(), "", ref)
	if err != nil || erased.Events != 3 {
		t.Errorf("got %+v and %v, want the event, and the quotation and answer that came meanwhile", erased, err)
	}
	if db.texts > 10 {
		t.Errorf("got %d texts read under the lock, want only the few new ones", db.texts)
	}
}
