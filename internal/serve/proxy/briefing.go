package proxy

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// brief puts the briefing before the history of the first conversation, in every one
// of its requests. The engine then stores and pins it like a client's injected
// memory, so it works with any client and is on no command line.
func (t *Transport) brief(id engine.Identity, r *wire.Request, route wire.Route, path string) (*wire.Request, error) {
	if t.config.Briefing == "" || id.Side || id.Parent != "" || r.Directives() == len(r.Messages) {
		return r, nil
	}
	t.mu.Lock()
	if t.briefed == "" && !route.Dry {
		t.briefed = id.Session
	}
	first := t.briefed == id.Session
	t.mu.Unlock()
	if !first {
		return r, nil
	}
	// Nothing in the briefing may close its block and pass for the user's words.
	const opening, closing = "<" + clients.HandoffTag + ">", "</" + clients.HandoffTag + ">"
	text := opening + "\n" + strings.ReplaceAll(t.config.Briefing, closing, `<\/`+clients.HandoffTag+">") + closing
	messages := slices.Insert(slices.Clone(r.Messages), r.Directives(), route.Format.Say(transcript.User, text))
	return wire.SplitAt(route.Format, path, r.With(messages).Bytes())
}
