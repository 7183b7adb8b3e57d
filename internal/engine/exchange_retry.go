package engine

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// stage is how far an exchange has fallen back.
type stage int

const (
	planned         stage = iota
	smaller               // a deeper fold, which is stored only if the provider takes it
	lastStored            // the last stored view, plus the new tail
	withoutThinking       // the same, without bound thinking
	markerAlone           // the newest fold as its marker alone, without bound thinking
	ownRequest            // the client's request, without bound thinking
)

const (
	mostOverflows = 3
	overflowCut   = 0.75 // of the refused request, at most
	blindCut      = 0.5  // where the refusal gives no measure in tokens

	// largeTokens is about the smallest context that a model has.
	largeTokens = 4_000
)

// attempt is what has been tried so far, and what the refusals taught.
type attempt struct {
	stage   stage
	records []transcript.Record // the outlines, as they were before this exchange added any
	sent    []uint64            // the hash of each body
	changed bool                // the last body was not the client's

	overflows    int
	ceiling      int
	squeeze      int // a ceiling for this request alone
	triedSmaller bool
	noUsage      bool
	askedUsage   bool // the last body asks for usage, and the client's does not
	bareWindow   int
	dropThinking bool
	alternate    bool
}

// Retry gives another request after the provider refused the last, or nil if
// there is nothing left to try. It never gives the same one twice.
func (x *Exchange) Retry(ctx context.Context, refusal wire.Refusal) []byte {
	x.Settle()
	for !x.watching() && ctx.Err() == nil && x.adapt(refusal) {
		body := x.build(ctx)
		if x.isHopeless(body) {
			return nil
		}
		if sum := xxh3.Hash(body); !slices.Contains(x.attempt.sent, sum) {
			x.attempt.sent = append(x.attempt.sent, sum)
			x.attempt.changed = x.attempt.changed || x.attempt.stage != smaller
			x.options.Log.Warn("the provider refused the request; "+x.remedy(refusal), "attempt", len(x.attempt.sent))
			return body
		}
	}
	return nil
}

// adapt makes the next change that could get past the refusal.
func (x *Exchange) adapt(refusal wire.Refusal) bool {
	a := &x.attempt
	if a.stage == smaller {
		a.stage = planned // its fold was never stored
	}
	mends := x.frame.request.Mendable(refusal)
	switch {
	case refusal.Overflow:
		return x.shrink(refusal)
	case mends.Thinking && !a.dropThinking:
		a.dropThinking = true
		return true
	case refusal.Usage && a.askedUsage:
		a.noUsage = true
		return true
	case !refusal.Named() && a.stage == planned && !a.triedSmaller && x.isLarge():
		// It may be an overflow in words that we don't know.
		a.stage, a.triedSmaller = smaller, true
		return true
	case !a.changed && !refusal.Thinking:
		return false // the fault is the client's own
	case mends.Alternation && !a.alternate:
		a.alternate = true
		return true
	}
	// The client's own request would start again, after turns that it has seen part of.
	if a.stage == ownRequest || a.stage == markerAlone && x.hidden.rounds > 0 {
		return false
	}
	a.stage = max(a.stage+1, lastStored)
	return true
}

// shrink makes the next request smaller, after an overflow.
func (x *Exchange) shrink(refusal wire.Refusal) bool {
	a, refused := &x.attempt, float64(x.round.view.Tokens)
	a.overflows++
	switch {
	case a.stage == lastStored || a.stage == withoutThinking:
		a.stage = markerAlone // the one fallback that is smaller
	case a.stage != planned || a.overflows > mostOverflows:
		return false
	case refusal.Images: // which says nothing of how many tokens the model takes
		a.squeeze = max(1, int(blindCut*refused))
	case refusal.Limit > 0 && refusal.Tokens > refusal.Limit:
		a.ceiling = max(1, int(min(overflowCut, 0.9*float64(refusal.Limit)/float64(refusal.Tokens))*refused))
	default:
		a.ceiling = max(1, int(overflowCut*refused))
	}
	return true
}

func (x *Exchange) isLarge() bool {
	return !x.options.Dry && x.round.view.Tokens >= min(largeTokens, x.options.Settings.Budget/2)
}

// planSmaller sets a view of half the size of the refused one, and stores none of its records.
func (x *Exchange) planSmaller(ctx context.Context, c *Conversation, b *branch) error {
	p, o, path := &x.round.past, &x.options, b.path
	records, err := x.recordsFor(ctx, c, b, p.records)
	if err != nil {
		return err
	}
	call := p.inform(x.call(), path)
	call.Ceiling = max(1, int(blindCut*float64(x.round.view.Tokens)))
	x.round.view, _ = plan.Next(path, records, o.Settings, call) // lenient, so it cannot fail
	if need := x.round.view.Need; need != nil {
		call.Summary = o.summarize(ctx, need, path)
		x.round.view, _ = plan.Next(path, records, o.Settings, call)
	}
	return nil
}

// accepted keeps what got the last request past a refusal.
func (x *Exchange) accepted(ctx context.Context, c *Conversation) {
	a, p := &x.attempt, &x.round.past
	switch {
	case a.stage == smaller:
		a.stage = planned
		x.review(c)
		if _, err := c.addRecords(ctx, p, x.round.view.New...); err != nil {
			x.storeFailed(ctx, err)
		}
	case a.stage == markerAlone && p.lastTerms.Fallback: // twice running is no passing fault
		a.bareWindow = x.round.view.Window
	}
}

// bare gives the item with only its marker, if it is a fold that the provider refuses.
func (x *Exchange) bare(it transcript.Item) transcript.Item {
	if it.Record == nil || it.Record.Kind != transcript.FoldRecord ||
		x.attempt.stage != markerAlone && x.calibration().BareWindow != x.round.view.Window {
		return it
	}
	record := *it.Record
	record.Text = plan.MarkerOf(record.Text)
	it.Record = &record
	return it
}

func (x *Exchange) remedy(refusal wire.Refusal) string {
	switch {
	case x.attempt.stage == markerAlone:
		return "falling back on the fold's marker alone"
	case refusal.Overflow:
		return "folding deeper"
	case x.attempt.stage == smaller:
		return "trying a smaller view"
	case x.attempt.stage == lastStored:
		return "falling back on the last stored view"
	case x.attempt.stage == ownRequest:
		return "falling back on the client's own request"
	case refusal.Alternation:
		return "making its roles alternate"
	case refusal.Usage:
		return "no longer asking for its usage"
	}
	return "sending it without its earlier thinking"
}

func (x *Exchange) thinkingBound() bool {
	return x.frame.call.Thinking == transcript.BoundThinking || x.attempt.dropThinking
}

// dropThinking records that the provider no longer takes the thinking so far.
func (x *Exchange) dropThinking(ctx context.Context, c *Conversation, b *branch) error {
	record, ok := plan.DropThinking(b.path)
	if !ok {
		return nil
	}
	_, err := c.addRecords(ctx, &x.round.past, record)
	return err
}

// ownBody is the client's request, less its thinking if that is bound to our views
// or may be tied to a hidden call.
func (x *Exchange) ownBody() []byte {
	r := x.frame.request
	orphaned := r.TiesThinking() && len(x.round.past.hiddenAt) > 0
	if x.watching() || !x.thinkingBound() && !orphaned {
		return r.Body
	}
	view := make(transcript.View, len(r.Messages))
	for i := range view {
		view[i] = transcript.Item{Entry: directive, Position: i, DropThinking: true}
	}
	body, err := r.Splice(view)
	if err != nil {
		return r.Body
	}
	return body
}
