package recall

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

// Earlier is the evidence from earlier sessions that a host has turned on.
type Earlier interface {
	// Answer answers a call to Evidence.
	Answer(ctx context.Context, arguments []byte) (string, error)
	// Readable gives the sessions whose refs its answers may hold.
	Readable(ctx context.Context) (store.Scope, error)
}

// Evidence is the tool that a Reader with Earlier answers.
var Evidence = Tool{
	"history_evidence", "Ask what earlier sessions in this repository tried: failures, fixes, decisions. " +
		"Only when you are stuck or taking over, not on every turn.",
	json.RawMessage(`{"type":"object","properties":{"query":{"type":"string"},` +
		`"trigger":{"type":"string","enum":["repeated_replan","exhausted_hypotheses","handoff","operator"]},` +
		`"command":{"type":"string","description":"A command that you mean to run"},` +
		`"session":{"type":"string","description":"Only this earlier session"}},` +
		`"required":["query","trigger"],"additionalProperties":false}`),
}

// readAnywhere reads for a model. It also follows a ref from a related session, or from a packet of evidence.
func (r Reader) readAnywhere(ctx context.Context, req ReadRequest) (Page, error) {
	req.forModel = true
	page, err := r.Read(ctx, req)
	for _, wider := range r.beyond() {
		if !errors.Is(err, transcript.ErrNotFound) {
			break
		}
		if scope, unresolved := wider(ctx); unresolved == nil {
			r.Scope = scope
			page, err = r.Read(ctx, req)
			page.earlier = true
		}
	}
	return page, err
}
