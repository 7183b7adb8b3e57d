package engine

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// Identity says whose request it is.
type Identity struct {
	Owner   string
	Session string // "" to recognise it by its content
	Parent  string
	Agent   string
	Repo    string // if the client states it
	Side    bool   // a title request or the like, which is stored and left alone
}

// Policy says what to do with a request.
type Policy struct {
	Settings plan.Settings
	Counter  plan.Counter
	Shadow   bool // plan the view, but send the request as it came
	NoTools  bool // never add our tools
	Dry      bool // only counting: store nothing
	Log      *slog.Logger
	Allow    recall.Allow

	Evidence       EvidenceAccess
	Summarizer     Summarizer
	SummaryTimeout time.Duration
}

func (p Policy) aids() aids { return aids{p.Summarizer, p.SummaryTimeout, p.Log, p.Allow} }

// storeTimeout bounds how long an agent waits for our store.
const storeTimeout = 10 * time.Second

// Exchange is one request from a client, through however many calls to the
// provider it takes. Its methods don't fail: whatever goes wrong on our side,
// they give the best request that is left. It is for one goroutine at a time.
type Exchange struct {
	Policy
	engine    *Engine
	id        Identity
	anonymous bool
	conv      *conversation
	request   *wire.Request // as the client sent it

	lead   int    // leading system messages. Like a top-level prompt they may change, so they are not in the log.
	prompt string // their text, or that prompt's
	call   plan.Call
	tools  []wire.Tool // that we added
	names  []string    // of all its tools, ours included

	recall    recallState
	attempt   attempt
	view      plan.Plan
	leaf      transcript.ID
	corrected float64 // the correction that view was planned with
	folds     int
	unstored  *branch // whose new entries are stored while the provider works
	storing   sync.WaitGroup
	erasures  int // that the session had had at the first request to the provider
}

// Begin starts an exchange.
func (e *Engine) Begin(id Identity, r *wire.Request, p Policy) (*Exchange, error) {
	x := &Exchange{Policy: p, engine: e, id: id, request: r, anonymous: id.Session == ""}
	var leadTokens int
	var err error
	if x.lead, x.prompt, leadTokens, err = directives(r, p.Counter); err != nil {
		return nil, err
	}
	if x.lead == len(r.Messages) {
		return nil, ErrNoMessages
	}
	if x.anonymous {
		digest := wire.Digest(r.Messages[x.lead])
		x.id.Session = fmt.Sprintf("%x", digest[:8])
	}
	x.id.Agent = cmp.Or(id.Agent, string(r.API))
	x.conv = e.live.get(sessionKey{id.Owner, x.id.Session})
	x.Log = p.Log.With("session", x.id.Session)

	x.offerTools()
	x.call = describe(r.With(r.Messages, x.tools...), p.Counter.Text)
	x.call.FixedTokens += leadTokens
	x.call.Lenient, x.call.CanWriteNotes = true, x.hasTool(notes.WriteTool)
	if !x.hasTool(recall.ReadTool) {
		x.call.Reach = plan.ByAsking
	}
	return x, nil
}

// directives counts a request's leading system messages and their tokens, and
// gives their text after that of its top-level prompt.
func directives(r *wire.Request, counter plan.Counter) (lead int, prompt string, tokens int, err error) {
	prompts, leading := []string{r.Prompt}, r.Directives()
	for ; lead < leading; lead++ {
		entry, err := wire.DecodeEvents(r.API, r.Messages[lead])
		if err != nil {
			return 0, "", 0, err
		}
		for _, ev := range entry.Events {
			prompts, tokens = append(prompts, ev.Text), tokens+counter.Message+counter.Text(ev.Text)+ev.OpaqueTokens
		}
	}
	return lead, strings.TrimPrefix(strings.Join(prompts, "\n"), "\n"), tokens, nil
}

// Session names the session that the request belongs to.
func (x *Exchange) Session() string { return x.id.Session }

// Body gives what to send the provider next. Call [Exchange.Settle] before any
// of the answer goes to the client.
func (x *Exchange) Body(ctx context.Context) []byte {
	x.conv.mu.Lock()
	defer x.storeAndUnlock(ctx)
	body := x.build(ctx)
	x.attempt.sent = append(x.attempt.sent, xxh3.Hash(body))
	x.attempt.changed = len(body) != len(x.request.Body) || &body[0] != &x.request.Body[0]
	return body
}

// Released reports whether nothing of ours points into the client's body any
// more, once the exchange has ended.
func (x *Exchange) Released() bool { return x.attempt.stage == planned && !x.Dry }
