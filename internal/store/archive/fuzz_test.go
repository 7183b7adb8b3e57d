package archive

import (
	"context"
	"hash/crc32"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

// sink takes all that an import writes, and keeps nothing.
type sink struct{ store.Store }

func (sink) AdoptKey(context.Context, []byte) (bool, error)                 { return true, nil }
func (sink) AddToken(context.Context, store.Token) error                    { return nil }
func (sink) AddTombstones(context.Context, string, []store.Tombstone) error { return nil }
func (sink) MergeHistory(context.Context, string, store.History) error      { return nil }
func (sink) Expire(context.Context, string, string, time.Time) error        { return nil }

func (s sink) Together(_ context.Context, _ string, write func(store.Store) error) error {
	return write(s)
}

func (sink) Session(context.Context, string, string) (store.SessionInfo, error) {
	return store.SessionInfo{}, transcript.ErrNotFound
}

func (sink) Append(_ context.Context, _ transcript.Session, entries []*transcript.Entry) (int, error) {
	return len(entries), nil
}

func (sink) AddErased(context.Context, string, store.History, []*transcript.Entry) error { return nil }

func (sink) AddRecords(context.Context, string, string, []transcript.Record) (bool, error) {
	return true, nil
}

func (sink) AddRequest(context.Context, string, string, transcript.Request) error { return nil }

// FuzzImport reads every input to its end. A real store is far slower than the
// reader, so only a fixed share of the valid inputs goes on to one.
func FuzzImport(f *testing.F) {
	const oneIn = 128
	f.Add(export(f, sample(f, 1), true))
	f.Add(export(f, sample(f, len(sources)), true))
	f.Add(exportStore(f, team(f, newStore(f))))
	f.Fuzz(func(t *testing.T, input string) {
		if _, err := load(t, sink{}, input); err != nil || crc32.ChecksumIEEE([]byte(input))%oneIn != 0 {
			return
		}
		into := newStore(t)
		if _, err := load(t, into, input); err != nil {
			return
		}
		for _, s := range must(load(t, into, input)) {
			if s.Added > 0 || s.Records > 0 {
				t.Fatalf("the second import added %+v, want nothing", s)
			}
		}
	})
}
