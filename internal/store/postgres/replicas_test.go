package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/sqlstore"
	"github.com/unelide/unelide/internal/store/storetest"
	"github.com/unelide/unelide/internal/testing/testenv"
	"github.com/unelide/unelide/internal/transcript"
)

func together(t *testing.T, n int, do func(i int) error) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() {
			if err := do(i); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}

func TestReplicasThatStartTogetherMakeOneStore(t *testing.T) {
	for range 3 {
		location := testenv.Postgres(t)
		together(t, 6, func(i int) error {
			s, err := Open(t.Context(), location)
			if err != nil {
				return err
			}
			return errors.Join(say(t.Context(), s, fmt.Sprint(i), fmt.Sprint("hello ", i)), s.Close())
		})
		wantMatches(t, open(t, location), "hello", 6)
	}
}

func TestSessionsOfOneOwnerShareBodiesAcrossReplicas(t *testing.T) {
	const sessions, turns = 12, 8
	location := testenv.Postgres(t)
	replicas := []store.Store{open(t, location), open(t, location)}
	together(t, sessions, func(i int) error {
		id := fmt.Sprint(i)
		var texts []string
		for turn := range turns {
			s := replicas[(i+turn)%2]
			texts = append(texts, fmt.Sprint("shared ", turn), fmt.Sprint("own ", i, "x", turn))
			err := errors.Join(say(t.Context(), s, id, texts...),
				s.AddRequest(t.Context(), "", id, transcript.Request{Prompt: fmt.Sprint("prompt ", turn)}))
			if err == nil {
				_, err = s.AddRecords(t.Context(), "", id, []transcript.Record{{Kind: transcript.FoldRecord, Key: fmt.Sprint(turn)}})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	wantMatches(t, replicas[0], "shared", turns)
	wantMatches(t, replicas[1], "own", sessions*turns)
}

func TestWritersWaitOnlyForWhatTheyShare(t *testing.T) {
	location := testenv.Postgres(t)
	s := open(t, location)
	must(t, say(t.Context(), s, "busy", "hello"))
	db, err := newDatabase(t.Context(), location)
	must(t, err)
	defer db.Close()
	for _, c := range []struct {
		held, writer sqlstore.Lock
		waits        bool
	}{
		{sqlstore.Lock{Session: "busy"}, sqlstore.Lock{Session: "other"}, false},
		{sqlstore.Lock{Session: "busy"}, sqlstore.Lock{Session: "busy"}, true},
		{sqlstore.Lock{}, sqlstore.Lock{Owner: "ann", Session: "busy"}, false},
		{sqlstore.Lock{}, sqlstore.Lock{Session: "other"}, true},
		{sqlstore.Lock{Store: true}, sqlstore.Lock{Owner: "ann", Session: "busy"}, true},
	} {
		must(t, db.Write(t.Context(), c.held, func(holder sqlstore.Conn) error {
			if _, err := holder.Format(); err != nil {
				return err
			}
			patience, want := time.Minute, error(nil)
			if c.waits {
				patience, want = 100*time.Millisecond, context.DeadlineExceeded
			}
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			_, err := s.Append(ctx, transcript.Session{Owner: c.writer.Owner, ID: c.writer.Session},
				storetest.Chain(c.writer.Session, storetest.Messages("hi")...))
			if !errors.Is(err, want) {
				t.Errorf("%+v while %+v is held: got error %v, want %v", c.writer, c.held, err, want)
			}
			wantMatches(t, s, "hello", 1)
			return nil
		}))
	}
}

func TestStoreOutlivesACrashOfTheServer(t *testing.T) {
	server := testenv.PrivatePostgres(t)
	s := open(t, server.URL)
	must(t, say(t.Context(), s, "s", "before"))
	server.Restart()
	wantMatches(t, s, "before", 1)

	// A session's write starts again. Any other is reported, since its function may count things.
	db, err := newDatabase(t.Context(), server.URL)
	must(t, err)
	defer db.Close()
	for lock, wantRuns := range map[sqlstore.Lock]int{{Session: "s"}: 2, {}: 1} {
		runs := 0
		err := db.Write(t.Context(), lock, func(c sqlstore.Conn) error {
			if _, err := sqlstore.Number(c, `UPDATE sessions SET folds = folds + 1 RETURNING folds`); err != nil {
				return err
			}
			if runs++; runs == 1 {
				server.Restart()
			}
			_, err := c.Format()
			return err
		})
		if runs != wantRuns || (err == nil) != (wantRuns == 2) || err != nil && !strings.Contains(err.Error(), "cannot be reached") {
			t.Errorf("under %+v: got %d runs and error %v, want %d", lock, runs, err, wantRuns)
		}
	}
	if info, err := s.Session(t.Context(), "", "s"); err != nil || info.Folds != 1 {
		t.Errorf("got %d committed changes and error %v, want 1", info.Folds, err)
	}

	server.Crash()
	_, err = Open(t.Context(), server.URL)
	wantError(t, err, "cannot be reached")
}
