package engine

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// Owed gives the results that the provider awaits from us, before those in a
// request that adds to a reply which the provider holds. That reply may have called
// our tools beside the client's, and the client answers only its own.
func (e *Engine) Owed(ctx context.Context, id Identity, r *wire.Request) ([][]byte, error) {
	callID := firstAnswered(r)
	if callID == "" {
		return nil, nil
	}
	if id.Session == "" {
		id.Session = e.callers.session(id.Owner, callID)
	}
	if id.Session == "" {
		return nil, nil
	}
	c, done := e.open(id.Owner, id.Session)
	defer done()
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	p, err := c.sync(ctx)
	for _, record := range slices.Backward(p.records) {
		if record.Kind != transcript.HiddenRecord || !strings.Contains(record.Text, string(rawjson.Quote(callID))) {
			continue
		}
		// The client's calls end the rounds, so only our answers follow them.
		turns := rawjson.AsArray([]byte(record.Text))
		start := len(turns)
		for start > 0 && answeredBy(r.API, turns[start-1]) != "" {
			start--
		}
		return turns[start:], nil
	}
	if isErased(err) {
		return nil, nil
	}
	return nil, err
}

func firstAnswered(r *wire.Request) string {
	for _, message := range r.Messages {
		if id := answeredBy(r.API, message); id != "" {
			return id
		}
	}
	return ""
}

// answeredBy gives the id of the call whose result opens message, or "".
func answeredBy(api transcript.API, message []byte) string {
	e, err := wire.DecodeEvents(api, message)
	if err != nil || e.Events[0].Kind != transcript.Result {
		return ""
	}
	return e.Events[0].CallID
}

// callers remembers which unnamed sessions the latest replies with our calls were
// in. Such a session is known by its first message, which a chained request lacks.
type callers struct {
	mu     sync.Mutex
	latest []caller
}

type caller struct{ owner, session, calls string }

const mostCallers = 1024

func (c *callers) note(id Identity, reply fingerprint) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.latest = append(c.latest[max(0, len(c.latest)+1-mostCallers):], caller{id.Owner, id.Session, "\x00" + reply.calls})
}

func (c *callers) session(owner, callID string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	callID = "\x00" + callID + "\x00"
	for _, known := range slices.Backward(c.latest) {
		if known.owner == owner && strings.Contains(known.calls, callID) {
			return known.session
		}
	}
	return ""
}
