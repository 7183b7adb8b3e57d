package engine

import (
	"context"
	"maps"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/transcript"
)

// spareFolds stay in memory behind the one in force. A client that gives up on a
// reply goes back past the folds of its hidden rounds, and the store may be down.
const spareFolds = mostRounds + 1

// held has the whole records that a path's latest views needed. The past has only
// outlines, so a text leaves memory once no path holds it, and is read again
// after a long rewind. Forks share the map, so it is replaced and never edited.
type held struct {
	erasures int // the session's count when they were read; another erasure makes them stale
	records  map[recordKey]transcript.Record
}

type recordKey struct {
	anchor transcript.ID
	kind   transcript.RecordKind
	key    string
}

func keyOf(r *transcript.Record) recordKey { return recordKey{r.Anchor, r.Kind, r.Key} }

// recordsFor picks the outlines that the planner needs for path, and gives them as
// whole records. It reads from the store only those that h lacks, and adds them to h.
func (c *Conversation) recordsFor(ctx context.Context, path *plan.Path, outlines []transcript.Record, erasures int, h *held) ([]transcript.Record, error) {
	if h.erasures != erasures {
		*h = held{erasures: erasures}
	}
	erased, needed := plan.Needed(path, outlines)
	var missing []*transcript.Record
	for i := range needed {
		if whole, ok := h.records[keyOf(&needed[i])]; ok {
			needed[i] = whole
		} else if needed[i].Kind.Outlined() {
			missing = append(missing, &needed[i])
		}
	}
	if len(missing) > 0 {
		ctx, cancel := context.WithTimeout(ctx, storeTimeout)
		defer cancel()
		current, err := c.engine.store.Fill(ctx, c.owner, c.session, erasures, missing)
		if err != nil {
			return nil, err
		}
		if !current {
			return nil, errErasedSince
		}
		h.add(path, needed)
	}
	if len(erased) > 0 {
		needed = append(erased, needed...)
	}
	return needed, nil
}

// add takes records as the store has them, and lets go of what path has left behind.
func (h *held) add(path *plan.Path, records []transcript.Record) {
	all := make(map[recordKey]transcript.Record, len(h.records)+len(records))
	maps.Copy(all, h.records)
	window := 0
	for _, r := range records {
		if r.Kind.Outlined() {
			all[keyOf(&r)] = r
		}
		if fold := r.Detail.Fold; fold != nil {
			window = fold.Window
		}
	}
	maps.DeleteFunc(all, func(_ recordKey, r transcript.Record) bool {
		_, on := path.Position(r.Anchor)
		return !on || r.Detail.Fold != nil && r.Detail.Fold.Window < window-spareFolds
	})
	h.records = all
}

func (h *held) bytes() (bytes int) {
	for _, r := range h.records {
		bytes += recordBytes + len(r.Text)
	}
	return bytes
}

// recordBytes is about what a record takes beside its text.
const recordBytes = 160
