package plan

import (
	"slices"

	"github.com/unelide/unelide/internal/plan/index"
	"github.com/unelide/unelide/internal/transcript"
)

// Forget frees what the last fold read from the entries, and those that fold
// omits, apart from any that keep wants. An outline without an id takes the place
// of each, until [Call.Load] brings it back. fold may be nil.
func (p *Path) Forget(fold *transcript.Fold, keep func(position int) bool) {
	p.journal = index.Journal{}
	if fold == nil || p.purged {
		return
	}
	outlines := map[string]*transcript.Entry{} // few differ, so they are shared
	var key []byte
	for i := p.places[fold.First]; i < p.places[fold.Last]; i++ {
		e := p.entries[i]
		if IsOutline(e) || slices.Contains(fold.Pins, e.ID) || keep(i) {
			continue
		}
		key = append(append(key[:0], e.Role...), e.API...)
		for j := range e.Events {
			key = append(append(append(key, ' '), e.Events[j].Kind...), e.Events[j].Origin...)
		}
		if outlines[string(key)] == nil {
			outlines[string(key)] = outline(e)
		}
		p.entries[i] = outlines[string(key)]
	}
}

// outline has all that decides where a view may be cut.
func outline(e *transcript.Entry) *transcript.Entry {
	o := &transcript.Entry{Role: e.Role, API: e.API, Events: make([]transcript.Event, len(e.Events))}
	for i, ev := range e.Events {
		o.Events[i] = transcript.Event{Kind: ev.Kind, Origin: ev.Origin}
	}
	return o
}

// IsOutline reports whether e only stands for an entry that was forgotten.
func IsOutline(e *transcript.Entry) bool { return e.ID.IsZero() }

// Restore puts a forgotten entry back.
func (p *Path) Restore(position int, e *transcript.Entry) { p.entries[position] = e }
