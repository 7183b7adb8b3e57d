package archive

import (
	"context"
	"errors"
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

// batchBytes bounds memory, and how long other writers wait for the store.
const batchBytes = 16 << 20

// sessionWriter stores one session of an export.
type sessionWriter struct {
	store   store.Store
	session transcript.Session // without its leaf and source, until the leaf is read
	counts  Imported

	leaf    transcript.ID
	source  transcript.Source
	expires time.Time
	fresh   bool // the store did not have the session

	batch []*transcript.Entry
	bytes int
	seen  map[transcript.ID]bool

	stored   map[requestKey]int // requests in the store that the export has not repeated yet
	previous transcript.Request
}

// requestKey tells requests apart by what redaction leaves alone.
type requestKey struct {
	leaf  transcript.ID
	time  int64
	usage transcript.Usage
}

func keyOf(r transcript.Request) requestKey { return requestKey{r.Leaf, r.Time.UnixMilli(), r.Usage} }

func openSession(ctx context.Context, into store.Store, owner string, in *session) (*sessionWriter, error) {
	s := in.decode(owner)
	if s.ID == "" {
		return nil, errors.New("the session has no id")
	}
	w := &sessionWriter{
		store: into, counts: Imported{Session: s.ID}, leaf: s.Leaf, source: s.Source, expires: in.Expires,
		seen: map[transcript.ID]bool{}, stored: map[requestKey]int{},
	}
	s.Leaf, s.Source = transcript.ID{}, transcript.Source{}
	w.session = s

	existing, err := into.Session(ctx, owner, s.ID)
	if w.fresh = errors.Is(err, transcript.ErrNotFound); w.fresh {
		return w, nil
	} else if err != nil {
		return nil, err
	}
	// A copy, which may be old or redacted, must not replace what the store knows.
	w.session = existing.Session
	if s.Updated.After(existing.Updated) {
		w.session.Updated = s.Updated
	}
	requests, err := into.Requests(ctx, owner, s.ID)
	for _, r := range requests {
		w.stored[keyOf(r)]++
	}
	return w, err
}

func (w *sessionWriter) addEntry(ctx context.Context, e *transcript.Entry, size int) error {
	if !e.Parent.IsZero() && !w.seen[e.Parent] {
		return errors.New("the entry's parent is missing from the export")
	}
	for _, ev := range e.Events {
		w.seen[ev.ID] = true
	}
	w.counts.Entries++
	w.batch, w.bytes = append(w.batch, e), w.bytes+size
	if w.fresh && !w.seen[w.leaf] && !e.Bookkeeping() {
		// If the export stops before its leaf, the session ends here.
		w.session.Leaf = e.ID
	}
	if w.bytes < batchBytes {
		return nil
	}
	return w.flush(ctx)
}

func (w *sessionWriter) flush(ctx context.Context) error {
	if len(w.batch) == 0 {
		return nil
	}
	added, err := w.store.Append(ctx, w.session, w.batch)
	w.counts.Added += added
	w.batch, w.bytes = nil, 0
	return err
}

func (w *sessionWriter) addRecord(ctx context.Context, r transcript.Record) error {
	if !w.seen[r.Anchor] {
		return errors.New("the record's anchor is missing from the export")
	}
	if err := w.flush(ctx); err != nil {
		return err
	}
	won, err := w.store.AddRecords(ctx, w.session.Owner, w.session.ID, []transcript.Record{r})
	if won {
		w.counts.Records++
	}
	return err
}

func (w *sessionWriter) addRequest(ctx context.Context, in *request) error {
	r := in.decode(w.previous)
	w.previous = r
	if key := keyOf(r); w.stored[key] > 0 {
		w.stored[key]--
		return nil
	}
	if err := w.flush(ctx); err != nil {
		return err
	}
	if err := w.store.AddRequest(ctx, w.session.Owner, w.session.ID, r); err != nil {
		return err
	}
	w.counts.Requests++
	return nil
}

// close stores what is left. The live path moves to the export's leaf only if
// the export brought something new and holds the store's own leaf, so an old
// copy never winds a session back.
func (w *sessionWriter) close(ctx context.Context) error {
	if err := w.flush(ctx); err != nil {
		return err
	}
	ahead := w.counts.Added > 0 && (w.session.Leaf.IsZero() || w.seen[w.session.Leaf])
	if (w.fresh || ahead) && (w.leaf.IsZero() || w.seen[w.leaf]) {
		w.session.Leaf, w.session.Source = w.leaf, w.source
	}
	if _, err := w.store.Append(ctx, w.session, nil); err != nil {
		return err
	}
	if w.fresh && !w.expires.IsZero() {
		return w.store.Expire(ctx, w.session.Owner, w.session.ID, w.expires)
	}
	return nil
}
