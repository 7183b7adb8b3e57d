package postgres

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/sqlite"
	"github.com/unelide/unelide/internal/store/storetest"
	"github.com/unelide/unelide/internal/testing/testenv"
	"github.com/unelide/unelide/internal/transcript"
)

// pair is a PostgreSQL store and an SQLite one, which must give the same answers.
type pair [2]store.Store

func newPair(t *testing.T) pair {
	memory, err := sqlite.Memory(t.Context())
	must(t, err)
	t.Cleanup(func() { memory.Close() })
	return pair{open(t, testenv.Postgres(t)), memory}
}

func same[T any](t *testing.T, p pair, what string, ask func(store.Store) (T, error)) T {
	t.Helper()
	got, err := ask(p[0])
	want, other := ask(p[1])
	must(t, errors.Join(err, other))
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\nPostgreSQL gave %.2000s\n    SQLite gave %.2000s", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
	return got
}

func (p pair) search(t *testing.T, scope store.Scope, query store.Query) store.Matches {
	t.Helper()
	return same(t, p, fmt.Sprintf("search %+v in %+v", query, scope), func(s store.Store) (store.Matches, error) {
		return s.Search(t.Context(), scope, query)
	})
}

func TestRandomSearchesAgreeWithSQLite(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	text := func(words int) (text string) {
		for range 1 + r.IntN(words) {
			text += pick("parse", "parser", "parsing", "replies", "the", "parseHTTPReply", "reply", "Straße", "数据库", "a1b2c3d4", "a1b2", "it's", "x", "·", "\x00", "\xff",
				`\`, "*", ":*", "!", "&", "|", fmt.Sprint("word", r.IntN(200))) + pick(" ", " ", "/", "_", "\n")
		}
		return text
	}
	p := newPair(t)
	for session := range 12 {
		events := make([]transcript.Event, 40)
		for i := range events {
			events[i] = transcript.Event{Kind: transcript.Kind(pick("message", "call", "result")), Text: text(25),
				Tool: pick("", "Bash", "shell", "Read"), Outcome: transcript.Outcome{Status: transcript.Status(pick("", "ok", "error"))}}
		}
		id, owner := fmt.Sprint(session), pick("", "", "ann")
		entries := storetest.Chain(id, events...)
		for _, e := range entries[r.IntN(len(entries)):] {
			e.Time = time.Unix(r.Int64N(1e7), 0)
		}
		same(t, p, "append", func(s store.Store) (int, error) {
			return s.Append(t.Context(), transcript.Session{Owner: owner, ID: id}, entries)
		})
	}
	found := 0
	for range 200 {
		quote := pick("", "", `"`)
		query := store.Query{Text: quote + text(3) + quote + pick("", "", " repyl"), Tool: pick("", "", "", "bash"),
			Role: transcript.Role(pick("", "", "", "tool")), Status: transcript.Status(pick("", "", "", "", "unknown", "error"))}
		scope := store.Scope{All: r.IntN(2) == 0, Sessions: []string{fmt.Sprint(r.IntN(12)), fmt.Sprint(r.IntN(12))}}
		found += min(1, p.search(t, scope, query).Total)
	}
	if found < 50 {
		t.Errorf("only %d searches found anything, want 50 or more", found)
	}
}

func TestBodiesPastTheLimitsOfATSVectorAreSearched(t *testing.T) {
	var distinct strings.Builder
	for i := range 25_000 {
		fmt.Fprintf(&distinct, "%060d ", i)
	}
	p := newPair(t)
	for _, s := range p {
		must(t, say(t.Context(), s, "s", "first "+distinct.String()+"very last words",
			strings.Repeat("far away ", 10_000)+"far behind", "words last", "behind far"))
	}
	for query, want := range map[string]int{
		`"very last words"`: 1, "first words": 2, "fisrt": 1, `"last very"`: 0, "absent": 0, "firs": 1, `"away far behind"`: 1, `"away behind"`: 0,
	} {
		if got := p.search(t, store.Scope{All: true}, store.Query{Text: query}).Total; got != want {
			t.Errorf("search %s: got %d matches, want %d", query, got, want)
		}
	}
}

func TestEveryTextColumnHoldsAnyBytes(t *testing.T) {
	const odd = "a\x00\xff\\x41'"
	ctx, p := t.Context(), newPair(t)
	session := transcript.Session{
		Owner: odd, ID: odd, Parent: odd, Agent: odd, Model: odd, Repo: odd, Branch: odd, Revision: odd, Folder: odd,
		Started: time.Date(2, 1, 1, 0, 0, 0, 1, time.UTC), Updated: time.Date(9999, 1, 1, 0, 0, 0, 1, time.UTC),
		Source: transcript.Source{Path: odd, Format: odd, Digest: []byte(odd)},
	}
	entries := storetest.Chain(odd, transcript.Event{Kind: odd, Origin: odd, Text: odd, Tool: odd, CallID: odd, Handle: odd,
		Outcome: transcript.Outcome{Status: odd}})
	entries[0].API, entries[0].Reply, entries[0].Folder = odd, odd, odd
	for _, s := range p {
		_, err := s.Import(ctx, odd, []store.Log{{Session: session, Entries: entries}}, []store.Unit{{Path: odd, Agent: odd}})
		must(t, err)
		_, err = s.AddRecords(ctx, odd, odd, []transcript.Record{{Kind: odd, Key: odd, Text: odd}})
		must(t, errors.Join(err, s.AddRequest(ctx, odd, odd, transcript.Request{API: odd, Model: odd, Prompt: odd, Settings: odd})))
	}
	if got := same(t, p, "session", func(s store.Store) (store.SessionInfo, error) { return s.Session(ctx, odd, odd) }); !reflect.DeepEqual(got.Session, session) {
		t.Errorf("got session %+v, want %+v", got.Session, session)
	}
	same(t, p, "family", func(s store.Store) ([]string, error) { return s.Family(ctx, odd, odd) })
	same(t, p, "units", func(s store.Store) ([]store.Unit, error) { return s.Units(ctx, odd) })
	same(t, p, "requests", func(s store.Store) ([]transcript.Request, error) { return s.Requests(ctx, odd, odd) })
	same(t, p, "records", func(s store.Store) ([]transcript.Record, error) {
		records, err := s.Records(ctx, odd, odd)
		for i := range records {
			records[i].Time = time.Time{}
		}
		return records, err
	})
	same(t, p, "entries", func(s store.Store) (e *transcript.Entry, err error) {
		for e, err = range s.Entries(ctx, odd, odd) {
			break
		}
		return e, err
	})
	if m := p.search(t, store.Scope{Owner: odd, Sessions: []string{odd}}, store.Query{Text: odd, Tool: odd}); m.Total != 1 {
		t.Errorf("got %d matches, want 1", m.Total)
	}
}
