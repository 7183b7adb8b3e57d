package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/unelide/unelide/internal/client"
	"github.com/unelide/unelide/internal/gitrepo"
	"github.com/unelide/unelide/internal/notes"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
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
	prompts := []string{r.Prompt}
	for ; lead < len(r.Messages) && r.API != transcript.Anthropic && wire.IsDirective(r.Messages[lead]); lead++ {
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

// Body gives what to send the provider next.
func (x *Exchange) Body(ctx context.Context) []byte {
	x.conv.mu.Lock()
	defer func() { x.conv.mu.Unlock() }() // it may be another by then
	body := x.build(ctx)
	x.attempt.sent = append(x.attempt.sent, xxh3.Hash(body))
	x.attempt.changed = len(body) != len(x.request.Body) || &body[0] != &x.request.Body[0]
	return body
}

// Released reports whether nothing of ours points into the client's body any
// more, once the exchange has ended.
func (x *Exchange) Released() bool { return x.attempt.stage == planned && !x.Dry }

// build writes the request for the present stage, or falls to a later one.
func (x *Exchange) build(ctx context.Context) []byte {
	patience := storeTimeout
	if x.Settings.Mode == plan.Summary {
		patience += cmp.Or(x.SummaryTimeout, DefaultSummaryTimeout)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if x.attempt.stage < ownRequest {
		body, err := x.rewrite(ctx)
		for x.anonymous && len(x.attempt.sent) == 0 && errors.Is(err, transcript.ErrExpired) {
			x.succeed()
			body, err = x.rewrite(ctx)
		}
		if errors.Is(err, errErasedSince) {
			body, err = x.rewrite(ctx)
		}
		switch {
		case isErased(err):
			x.passThrough(err)
		case err != nil && !errors.Is(err, context.Canceled):
			x.Log.Warn("sending the request as it came", "cause", err)
			fallthrough
		case err != nil:
			x.attempt.stage = ownRequest
		case x.Shadow || x.id.Side:
			return x.request.Body
		default:
			return body
		}
	}
	return x.ownBody()
}

// rewrite stores what is new in the request and splices its view.
func (x *Exchange) rewrite(ctx context.Context) ([]byte, error) {
	c := x.conv
	unread := c.catchUp(ctx, x.engine, x.id)
	if c.past == nil {
		return nil, unread
	}
	messages := slices.Concat(x.request.Messages[x.lead:], x.recall.turns)
	b, err := c.follow(x.request.API, messages, x.Counter)
	if err != nil {
		return nil, err
	}
	if !x.Dry {
		c.keep(b)
	}
	if x.leaf = b.leaf(); x.recall.rounds == 0 {
		x.recall.anchor, x.erasures = x.leaf, c.erasures
	}
	messages = b.bytes(messages)
	x.call.Load = b.loader(messages)
	if err := x.plan(ctx, b, unread); err != nil {
		return nil, err
	}
	x.recall.path = b.path.Entries()
	x.engine.live.warm(c)

	view := make(transcript.View, 0, x.lead+len(x.view.View))
	for i := range x.lead {
		view = append(view, transcript.Item{Entry: directive, Position: i})
	}
	for _, it := range x.view.View {
		it.Position += x.lead
		it.DropThinking = it.DropThinking || it.Entry != nil && x.attempt.stage == withoutThinking && x.thinkingBound()
		view = append(view, it)
	}
	whole := x.request.With(slices.Concat(x.request.Messages[:x.lead], messages), x.tools...)
	whole.Unmarked = !slices.ContainsFunc(b.marks, func(m mark) bool { return m.cached })
	body, err := whole.Splice(view)
	if err == nil && x.lessons().Alternate {
		body = wire.Alternate(body)
	}
	return body, err
}

var directive = &transcript.Entry{Role: transcript.System}

// plan sets the view: a new one if the store takes it, else the last one
// stored with the new messages after it. err is that of reading the store's
// changes. It fails only because of an erasure.
func (x *Exchange) plan(ctx context.Context, b *branch, err error) error {
	p, call, learnt := x.conv.past, x.call, x.lessons()
	call.Correction, call.Ceiling, x.corrected = learnt.Correction, learnt.Ceiling, max(1, learnt.Correction)
	if x.attempt.stage == planned || x.erasures != p.cursor.Erasures {
		x.attempt.records = p.records
	}
	call.Erasures = p.cursor.Erasures
	switch {
	case x.Dry:
		x.view, _ = plan.Next(b.path, p.records, x.Settings, p.inform(call, b.path)) // lenient, so it cannot fail
		return nil
	case x.attempt.stage == planned && err == nil:
		if err = x.store(ctx, b); err == nil && x.attempt.dropThinking {
			err = x.dropThinking(ctx, b)
		}
		if err == nil && !x.id.Side {
			if x.view, err = x.engine.view(ctx, p, b.path, x.Settings, call, x.aids()); err == nil {
				x.review()
				return nil
			}
		}
	}
	if isErased(err) || errors.Is(err, errErasedSince) {
		return err
	}
	if err != nil {
		if x.attempt.stage = max(x.attempt.stage, lastStored); !errors.Is(ctx.Err(), context.Canceled) {
			x.Log.Warn("the store failed, so nothing new is folded", "cause", err)
		}
	}
	call.Frozen = true
	x.view, _ = plan.Next(b.path, x.attempt.records, x.Settings, call)
	return nil
}

// store makes the branch durable.
func (x *Exchange) store(ctx context.Context, b *branch) error {
	fresh := b.path.Entries()[b.stored:]
	if len(fresh) == 0 {
		return nil
	}
	now := time.Now()
	session := transcript.Session{Owner: x.id.Owner, ID: x.id.Session, Parent: x.id.Parent, Agent: x.id.Agent, Started: now, Updated: now}
	if !x.id.Side {
		session.Model, session.Leaf = x.request.Model, b.leaf()
	}
	if b.stored == 0 {
		session.Folder = x.folder(fresh)
		fresh[0].Folder = session.Folder
		if session.Repo = session.Folder; x.id.Owner == "" { // another owner's folder is not on this machine
			session.Repo, session.Branch, session.Revision = gitrepo.Identify(session.Folder)
		}
		session.Repo = cmp.Or(x.id.Repo, session.Repo)
	}
	for _, e := range fresh {
		e.Time = now
	}
	if _, err := x.engine.store.Append(ctx, session, fresh); err != nil {
		return err
	}
	for _, e := range fresh {
		e.Raw, e.Wire = nil, nil // or each would hold its whole request in memory
	}
	b.stored += len(fresh)
	if slices.ContainsFunc(fresh, (*transcript.Entry).HasPurged) {
		b.forgetPurged(x.Counter, x.call.Load)
	}
	return nil
}

// folder finds the working folder in what the client put before the first reply.
func (x *Exchange) folder(opening []*transcript.Entry) string {
	folder := client.Folder(x.prompt)
	for _, e := range opening {
		if e.Role == transcript.Assistant {
			break
		}
		for _, ev := range e.Events {
			if folder == "" && ev.Origin == transcript.Injected {
				folder = client.Folder(ev.Text)
			}
		}
	}
	return folder
}

// review counts a new view's folds, and warns of what the user could mend.
func (x *Exchange) review() {
	for _, r := range x.view.New {
		if r.Kind == transcript.FoldRecord {
			x.folds++
		}
	}
	const (
		overBudget = "the system prompt, tools and pinned messages leave too little of the budget, so requests will pass it"
		noReader   = "history is omitted, but the request has no history_read tool, so the model cannot get it back"
	)
	if x.view.Tokens > x.Settings.Budget && x.conv.firstTime(overBudget) {
		x.Log.Warn(overBudget, "tokens", x.view.Tokens, "budget", x.Settings.Budget)
	}
	if len(x.view.New) > 0 && x.call.Reach == plan.ByAsking && x.conv.firstTime(noReader) {
		x.Log.Warn(noReader)
	}
}

// lessons gives what is known of the request's model.
func (x *Exchange) lessons() lessons {
	var known lessons
	if p := x.conv.past; p != nil && p.last.Model == x.request.Model {
		known = p.lessons
	}
	known.Ceiling, known.Alternate = cmp.Or(x.attempt.ceiling, known.Ceiling), known.Alternate || x.attempt.alternate
	return known
}
