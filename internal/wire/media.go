package wire

import (
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// MediaOf reads the pictures and documents of event i from its entry's stored bytes.
func MediaOf(e *transcript.Entry, i int) []transcript.Media {
	if f, err := Lookup(e.API); err == nil && e.Wire != nil {
		if parts := read(f, e.Wire).Parts; len(parts) == len(e.Events) && parts[i].Native.Raw != nil {
			return codec.MediaIn(parts[i].Native.Raw)
		}
	}
	// A client's own record holds its events' media in their order.
	all := codec.MediaIn(e.Raw)
	start, stated := 0, 0
	for j, ev := range e.Events {
		if j == i {
			start = stated
		}
		stated += ev.Images + ev.Documents
	}
	if own := e.Events[i].Images + e.Events[i].Documents; stated == len(all) {
		return all[start : start+own]
	} else if own < stated {
		return nil // some are missing, so nothing tells whose the others are
	}
	return all
}

// MediaTokens estimates what a provider charges for a picture or a document.
func MediaTokens(m transcript.Media) int { return codec.MediaTokens(m) }
