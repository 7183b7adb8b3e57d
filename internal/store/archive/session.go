package archive

import (
	"context"
	"errors"
	"io/fs"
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
	history *store.History // from an export of a whole store
	fresh   bool           // the store did not have the session

	batch    []*transcript.Entry
	records  []transcript.Record
	requests []transcript.Request
	bytes    int
	seen     map[transcript.ID]bool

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
	if h := in.History; h != nil {
		w.history = &store.History{Session: s.ID, Parent: s.Parent, Created: h.Created, Erasures: h.Erasures, Erased: h.Erased, Expired: h.Expired}
	}

	existing, err := into.Session(ctx, owner, s.ID)
	w.fresh = errors.Is(err, transcript.ErrNotFound)
	if w.fresh {
		return w, nil
	} else if err != nil {
		return nil, err
	}
	// A copy, which may be old or redacted, must not replace what the store knows.
	w.session = existing.Session
	// A move that was interrupted has yet to set the expiry.
	if w.history == nil || !existing.Expires.IsZero() {
		w.expires = time.Time{}
	}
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
	w.batch = append(w.batch, e)
	if w.fresh && !w.leaf.IsZero() && !w.seen[w.leaf] && !e.Bookkeeping() {
		// If the export stops before its leaf, the session ends here.
		w.session.Leaf = e.ID
	}
	return w.grow(ctx, size)
}

func (w *sessionWriter) addRecord(ctx context.Context, r transcript.Record, size int) error {
	if !w.seen[r.Anchor] {
		return errors.New("the record's anchor is missing from the export")
	}
	w.records = append(w.records, r)
	return w.grow(ctx, size)
}

func (w *sessionWriter) addRequest(ctx context.Context, in *request, size int) error {
	r := in.decode(w.previous)
	w.previous = r
	if key := keyOf(r); w.stored[key] > 0 {
		w.stored[key]--
		return nil
	}
	w.requests = append(w.requests, r)
	// The store hashes the prompt and tools each time, with the lock held.
	return w.grow(ctx, max(size, len(r.Prompt)+len(r.Tools)))
}

// erased reports whether the export has only the shape of the session, which is
// stored in one piece.
func (w *sessionWriter) erased() bool { return w.history != nil && w.history.Erased != "" }

func (w *sessionWriter) grow(ctx context.Context, size int) error {
	w.bytes += size
	if w.bytes < batchBytes || w.erased() {
		return nil
	}
	return w.unlessErasedHere(w.flush(ctx))
}

func (w *sessionWriter) unlessErasedHere(err error) error {
	if errors.Is(err, transcript.ErrPurged) || errors.Is(err, transcript.ErrExpired) {
		w.counts.ErasedHere = true
		return nil
	}
	return err
}

func (w *sessionWriter) flush(ctx context.Context) error {
	entries, records, requests := w.batch, w.records, w.requests
	w.batch, w.records, w.requests, w.bytes = nil, nil, nil, 0
	// A session may have requests and no entries.
	if len(entries) > 0 || w.counts.Entries == 0 {
		added, err := w.store.Append(ctx, w.session, entries)
		w.counts.Added += added
		if err != nil {
			return err
		}
	}
	if len(records)+len(requests) == 0 {
		return nil
	}
	owner, id, added := w.session.Owner, w.session.ID, 0
	err := w.store.Together(ctx, owner, func(s store.Store) error {
		for i := range records {
			if won, err := s.AddRecords(ctx, owner, id, records[i:i+1]); err != nil {
				return err
			} else if won {
				added++
			}
		}
		for _, r := range requests {
			if err := s.AddRequest(ctx, owner, id, r); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		w.counts.Records, w.counts.Requests = w.counts.Records+added, w.counts.Requests+len(requests)
	}
	return err
}

// close stores what is left.
func (w *sessionWriter) close(ctx context.Context) error {
	if !w.erased() {
		return w.unlessErasedHere(w.finish(ctx))
	}
	err := w.store.AddErased(ctx, w.session.Owner, *w.history, w.batch)
	w.counts.ErasedThere = errors.Is(err, fs.ErrExist)
	if w.counts.ErasedThere {
		return nil
	}
	return err
}

// finish moves the live path to the export's leaf only if the export brought
// something new and holds the store's own leaf, so an old copy never winds a
// session back.
func (w *sessionWriter) finish(ctx context.Context) error {
	if err := w.flush(ctx); err != nil {
		return err
	}
	ahead := w.counts.Added > 0 && (w.session.Leaf.IsZero() || w.seen[w.session.Leaf])
	if (w.fresh || ahead) && (w.leaf.IsZero() || w.seen[w.leaf]) {
		w.session.Leaf, w.session.Source = w.leaf, w.source
	}
	return w.store.Together(ctx, w.session.Owner, func(s store.Store) error {
		_, err := s.Append(ctx, w.session, nil)
		if err == nil && w.history != nil {
			err = s.MergeHistory(ctx, w.session.Owner, *w.history)
		}
		if err == nil && !w.expires.IsZero() {
			err = s.Expire(ctx, w.session.Owner, w.session.ID, w.expires)
		}
		return err
	})
}
