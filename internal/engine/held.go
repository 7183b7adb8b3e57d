package engine

import (
	"context"
	"maps"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/transcript"
)

// held has the whole records that a path's last view needed. The past has only
// outlines, so a text leaves memory once no path shows it, and is read again
// after a rewind. Forks share the map, so it is replaced and never edited.
type held struct {
	erasures int // the session's count, under which alone the records hold
	records  map[recordKey]transcript.Record
}

type recordKey struct {
	anchor transcript.ID
	kind   transcript.RecordKind
	key    string
}

func keyOf(r *transcript.Record) recordKey { return recordKey{r.Anchor, r.Kind, r.Key} }

// recordsFor gives the planner those of outlines that bear on path, and leaves
// them in h. It goes to the store only for those that h lacks.
func (c *Conversation) recordsFor(ctx context.Context, path *plan.Path, outlines []transcript.Record, erasures int, h *held) ([]transcript.Record, error) {
	if h.erasures != erasures {
		*h = held{erasures: erasures}
	}
	erased, needed := plan.Needed(path, outlines)
	var missing []*transcript.Record
	kept := 0
	for i := range needed {
		if whole, ok := h.records[keyOf(&needed[i])]; ok {
			needed[i] = whole
			kept++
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
	}
	if len(missing) > 0 || kept < len(h.records) {
		h.records = nil
		h.add(needed)
	}
	if len(erased) > 0 {
		needed = append(erased, needed...)
	}
	return needed, nil
}

// add takes records as the store has them.
func (h *held) add(records []transcript.Record) {
	all := make(map[recordKey]transcript.Record, len(h.records)+len(records))
	maps.Copy(all, h.records)
	for _, r := range records {
		if r.Kind.Outlined() {
			all[keyOf(&r)] = r
		}
	}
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
