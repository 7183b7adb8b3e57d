package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// Exchange is one request from a client, through however many requests to the
// provider it takes. The proxy drives it like this:
//
//  1. Body matches the client's messages to a branch of the log, stores the new
//     ones, and splices their view into the client's bytes.
//  2. If the provider refuses that, Retry gives something else to send: a deeper
//     fold, the last stored view, or at last the client's own request.
//  3. Receive takes the reply. If it holds only calls to our tools, the exchange
//     answers them itself and goes back to Body. The client never sees those
//     turns, so they are stored as a record and put back into its later requests.
//
// Its methods don't fail: whatever goes wrong on our side, they give the best
// request that is left. It is for one goroutine at a time.
type Exchange struct {
	engine    *Engine
	options   Options
	id        Identity
	anonymous bool // the client named no session
	frame     frame

	round   round
	attempt attempt
	hidden  hiddenRounds
	storing sync.WaitGroup // the write that Settle waits for
}

// round is the latest request to the provider.
type round struct {
	past         past // that it was planned from
	leaf         transcript.ID
	path         []*transcript.Entry // only for notes, since it keeps the history in memory
	view         plan.Plan
	rewrite      *transcript.Rewrite // that the client made, until the first reply
	news         transcript.News
	hiddenTokens int // of the turns on its path that the client never saw
	folds        int // made since the last reply
}

// Begin starts an exchange.
func (e *Engine) Begin(id Identity, r *wire.Request, o Options) (*Exchange, error) {
	var added []wire.Tool
	if !o.NoTools && !id.Side && r.TakesTools() {
		names := r.ToolNames()
		added = slices.DeleteFunc(o.tools(), func(tool wire.Tool) bool { return hasTool(names, tool.Name) })
	}
	f, err := readFrame(r, added, o.Counter)
	if err != nil {
		return nil, err
	}
	if f.directives == len(r.Messages) {
		return nil, ErrNoMessages
	}
	f.call.Lenient = true
	id.Agent = cmp.Or(id.Agent, string(r.API))
	x := &Exchange{engine: e, options: o, id: id, anonymous: id.Session == "", frame: f}
	if x.anonymous {
		x.id.Session = e.nameByContent(id.Owner, x.incoming())
	}
	x.options.Log = o.Log.With("session", x.id.Session)
	return x, nil
}

// Session names the session that the request belongs to.
func (x *Exchange) Session() string { return x.id.Session }

// Sent gives the window of the last request to the provider, and an estimate of
// the tokens that its view left out. Call it after Settle.
func (x *Exchange) Sent() (window, savedTokens int) {
	if x.watching() || x.attempt.stage == ownRequest {
		return 1, 0
	}
	view := &x.round.view
	return view.Window, max(0, view.FullTokens-view.Tokens)
}

// Agent names the client, or else the request's format.
func (x *Exchange) Agent() string { return x.id.Agent }

func (x *Exchange) open() (c *Conversation, done func()) {
	return x.engine.open(x.id.Owner, x.id.Session)
}

// watching reports whether the request goes out as it came, whatever its view.
func (x *Exchange) watching() bool { return x.options.Shadow || x.id.Side }

// Body gives what to send the provider next. Call [Exchange.Settle] before any
// of the answer goes to the client. For the first round it may give nil: see [ErrUnfoldable].
func (x *Exchange) Body(ctx context.Context) []byte {
	body, own := x.build(ctx), x.frame.request.Body
	if x.isHopeless(body) {
		return nil
	}
	x.attempt.sent = append(x.attempt.sent, xxh3.Hash(body))
	x.attempt.changed = len(body) != len(own) || &body[0] != &own[0]
	return body
}

// Settle waits until the request is durable, or the store has failed.
func (x *Exchange) Settle() { x.storing.Wait() }
