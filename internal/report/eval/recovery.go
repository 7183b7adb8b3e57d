package eval

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/sqlite"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/transcript"
)

// topHits is how far down the hits a result may be and still count as found.
const topHits = 5

type recovered struct{ results, byRef, searchable, bySearch, distinct, distinctBySearch int }

func (r *recovered) add(o recovered) {
	*r = recovered{r.results + o.results, r.byRef + o.byRef, r.searchable + o.searchable, r.bySearch + o.bySearch,
		r.distinct + o.distinct, r.distinctBySearch + o.distinctBySearch}
}

// Recall holds the session in a store in memory, and reads from it. The caller
// closes the reader's store.
func (s *Session) Recall(ctx context.Context) (recall.Reader, error) {
	db, err := sqlite.Memory(ctx)
	if err != nil {
		return recall.Reader{}, err
	}
	// The entries are copied, because the store may lengthen their refs. They get
	// new parents, because NewSession left some entries out.
	t := &source.Transcript{Session: transcript.Session{ID: s.info.ID}}
	var parent transcript.ID
	for _, e := range s.entries {
		stored := *e
		stored.Parent, stored.Events, parent = parent, slices.Clone(e.Events), e.ID
		stored.API = "" // its wire form was not kept
		t.Entries = append(t.Entries, &stored)
	}
	e := engine.New(db)
	if _, err := e.Ingest(ctx, "", t); err != nil {
		e.Close()
		return recall.Reader{}, err
	}
	return e.Reader(store.Scope{Sessions: []string{s.info.ID}}), nil
}

// Folded gives the results that are absent from a view of the session.
func (s *Session) Folded(view transcript.View) []*transcript.Event {
	var results []*transcript.Event
	next := 0
	for _, it := range view {
		if it.Entry == nil {
			continue
		}
		for _, e := range s.entries[next:it.Position] {
			for i := range e.Events {
				if e.Events[i].Kind == transcript.Result {
					results = append(results, &e.Events[i])
				}
			}
		}
		next = it.Position + 1
	}
	return results
}

// recoverer tries to get folded results back through the real store.
type recoverer struct {
	session *Session
	reader  recall.Reader
	spread  map[string]int // how many entries hold each literal
	texts   map[transcript.Ref]string
	results map[string]bool // their distinct texts
	tried   map[transcript.ID]recovered
}

func (r *recoverer) close() {
	if r.reader.Store != nil {
		r.reader.Store.Close()
	}
}

func (r *recoverer) open(ctx context.Context) (err error) {
	r.spread, r.texts, r.tried = map[string]int{}, map[transcript.Ref]string{}, map[transcript.ID]recovered{}
	r.results = map[string]bool{}
	for i, e := range r.session.entries {
		for _, literal := range slices.Compact(slices.Sorted(slices.Values(literals(r.session.texts[i])))) {
			r.spread[literal]++
		}
		for _, ev := range e.Events {
			r.texts[ev.Ref] = ev.Text
			if ev.Kind == transcript.Result {
				r.results[ev.Text] = true
			}
		}
	}
	r.reader, err = r.session.Recall(ctx)
	return err
}

func (r *recoverer) measure(ctx context.Context, last transcript.View) (total recovered, err error) {
	for _, ev := range r.session.Folded(last) {
		if r.tried == nil {
			if err := r.open(ctx); err != nil {
				return total, err
			}
		}
		got, ok := r.tried[ev.ID]
		if !ok {
			got, err = r.try(ctx, ev)
			if err != nil {
				return total, err
			}
			r.tried[ev.ID] = got
		}
		total.add(got)
	}
	return total, nil
}

func (r *recoverer) try(ctx context.Context, ev *transcript.Event) (recovered, error) {
	want := redact.Text(ev.Text)
	page, err := r.reader.Read(ctx, recall.ReadRequest{Ref: string(ev.Ref), All: true})
	got := recovered{results: 1, byRef: count(err == nil && page.Text == want)}
	names := literals(want)
	if len(names) == 0 {
		return got, ctx.Err()
	}
	rarest := slices.MinFunc(names, func(a, b string) int { return cmp.Or(r.spread[a]-r.spread[b], len(b)-len(a)) })
	hits, err := r.reader.Search(ctx, recall.SearchRequest{Query: rarest, Limit: topHits})
	got.searchable = 1
	// Search gives one hit for all the events that have the same text.
	got.bySearch = count(slices.ContainsFunc(hits.Hits, func(h recall.Hit) bool { return r.texts[h.Ref] == ev.Text }))
	holders := 0
	for text := range r.results {
		holders += count(strings.Contains(text, rarest))
	}
	if holders <= topHits {
		got.distinct, got.distinctBySearch = 1, got.bySearch
	}
	return got, err
}
