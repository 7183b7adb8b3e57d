package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

const (
	// After mostRounds the model is told to stop recalling, and then we stop for it.
	mostRounds   = 8
	limitNotice  = "[Unelide stopped this reply, because the model kept calling its recall tools.]"
	leastPageLen = 1_000
)

var errRecallLimit = errors.New("that is the limit on recall for one reply: carry on with what you have")

// recallState holds the turns in which we answer the model ourselves.
type recallState struct {
	anchor  transcript.ID       // the leaf of the client's request
	path    []*transcript.Entry // of the last request to the provider
	rounds  int
	turns   [][]byte
	visible fingerprint // of what the client has been shown
}

// offerTools adds those of our tools that a request with tools lacks.
func (x *Exchange) offerTools() {
	x.names = x.request.ToolNames()
	if x.NoTools || x.id.Side || !x.request.TakesTools() {
		return
	}
	for _, tool := range Tools(x.Settings.Mode == plan.Notes, x.Evidence) {
		if !x.hasTool(tool.Name) {
			x.tools, x.names = append(x.tools, wire.Tool(tool)), append(x.names, tool.Name)
		}
	}
}

func (x *Exchange) hasTool(ours string) bool {
	return slices.ContainsFunc(x.names, func(name string) bool { return clients.Is(name, ours) })
}

// Hidden tells the calls that we answer, which the client must not see. It is
// nil if there can be none.
func (x *Exchange) Hidden() func(tool string) bool {
	if len(x.tools) == 0 || x.Shadow {
		return nil
	}
	return x.ours
}

func (x *Exchange) ours(tool string) bool {
	return !x.Shadow && slices.ContainsFunc(x.tools, func(t wire.Tool) bool { return t.Name == tool })
}

// Step is what follows one of the provider's replies.
type Step struct {
	Again  bool   // it only recalled: send Body again
	Notice string // to add to the reply that the client sees
	Spent  cost.Savings
}

// Receive takes a whole reply and answers its recall. Once it gives no Again,
// all that later requests depend on is stored, and the client may have the end
// of the reply.
func (x *Exchange) Receive(ctx context.Context, round wire.Round) Step {
	x.conv.mu.Lock()
	defer x.conv.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()

	var ours []transcript.Event
	var entries []*transcript.Entry
	theirs := 0
	for _, message := range round.Messages {
		e, err := wire.Decode(x.request.API, slices.Clone(message))
		if err != nil {
			continue
		}
		entries = append(entries, e)
		for _, ev := range e.Events {
			if ev.Kind == transcript.Call && x.ours(ev.Tool) {
				ours = append(ours, ev)
				continue
			}
			if ev.Kind == transcript.Call {
				theirs++
			}
			x.recall.visible.add(ev)
		}
	}
	var answer []*transcript.Entry
	if len(ours)+theirs == 0 {
		answer = entries // a reply with calls comes back with their results, but an answer may not
	}
	step := Step{Spent: x.account(round.Usage, answer)}
	if len(ours) == 0 && x.recall.rounds == 0 {
		if p := x.conv.past; p != nil && p.hiddenRecord(x.recall.anchor, x.recall.visible.sum) != nil {
			x.keepHiddenTurns(ctx) // none, in place of those of an earlier try that looked the same
		}
		return step
	}

	r := &x.recall
	for _, e := range entries {
		r.turns = append(r.turns, e.Raw)
	}
	r.turns = append(r.turns, x.request.Answer(x.answer(ctx, ours)...)...)
	r.rounds++
	step.Spent.Recalls = len(ours)
	if len(ours) > 0 && theirs == 0 && !round.Truncated {
		if step.Again = r.rounds <= mostRounds+1; step.Again {
			return step
		}
		step.Notice, r.turns = limitNotice, append(r.turns, x.request.Say(limitNotice))
		r.visible.add(transcript.Event{Kind: transcript.Message, Text: limitNotice})
	}
	x.keepHiddenTurns(ctx)
	return step
}

func (x *Exchange) answer(ctx context.Context, calls []transcript.Event) []wire.Result {
	if len(calls) == 0 {
		return nil
	}
	reader, unreadable := x.reader(ctx)
	reader.Allow = x.Allow
	// Answers are never spilled, so together they must leave room for the rest.
	room := cmp.Or(x.lessons().Ceiling, x.Settings.Budget) - x.call.FixedTokens
	reader.PageChars = min(recall.DefaultPageChars, max(leastPageLen, room/len(calls)))
	book := sync.OnceValue(func() *notes.Book { return notes.Of(x.recall.path) }) // one reply may write and then read
	reader.Notes = func(context.Context) (*notes.Book, error) { return book(), nil }
	reader = x.engine.WithEvidence(reader, x.Evidence)
	results := make([]wire.Result, len(calls))
	for i, call := range calls {
		text, err := "", cmp.Or(unreadable, errRecallLimit) // as an error, so that a write past it counts as refused
		if x.recall.rounds < mostRounds && unreadable == nil {
			text, err = reader.Call(ctx, call.Tool, []byte(call.Text))
		}
		if results[i] = (wire.Result{CallID: call.CallID, Text: text}); err != nil {
			results[i].Text, results[i].Failed = err.Error(), true
		}
	}
	return results
}

// reader sees the conversation and its sub-agents. Conversations without a
// name share a session if they open alike, so each of those sees only its own path.
func (x *Exchange) reader(ctx context.Context) (recall.Reader, error) {
	if x.anonymous {
		return x.engine.Reader(store.Scope{Owner: x.id.Owner, Sessions: []string{x.id.Session}, Leaf: x.leaf}), nil
	}
	return x.engine.Reader(store.Scope{Owner: x.id.Owner, All: true}).Conversation(ctx, x.id.Session)
}

func (x *Exchange) keepHiddenTurns(ctx context.Context) {
	p := x.conv.past
	if p == nil || p.cursor.Erasures != x.erasures { // the answers may hold what was erased
		return
	}
	turns := rawjson.Array(x.recall.turns...)
	record := transcript.Record{
		Anchor: x.recall.anchor, Kind: transcript.HiddenRecord, Text: string(turns),
		Key: fmt.Sprintf("%s/%d/%x", x.recall.visible.sum(), len(p.records), xxh3.Hash(turns)),
	}
	// A branch that went on from an earlier try must be read again, as after a restart.
	x.conv.branches = slices.DeleteFunc(x.conv.branches, func(b *branch) bool {
		_, through := b.path.Position(record.Anchor)
		return through && b.leaf() != x.leaf
	})
	if _, err := x.engine.addRecords(ctx, p, record); err != nil && !isErased(err) && !errors.Is(err, errErasedSince) {
		x.Log.Warn("the store failed, so this recall will be forgotten at a restart", "cause", err)
		p.records = append(p.records, record)
	}
}

// hiddenTurns gives the turns that led to the reply after anchor, or nil.
func (p *past) hiddenTurns(api transcript.API, anchor transcript.ID, reply []*transcript.Entry) []*transcript.Entry {
	record := p.hiddenRecord(anchor, func() string {
		var f fingerprint
		for _, e := range reply {
			f.add(e.Events...)
		}
		return f.sum()
	})
	if record == nil || record.Detail.Void {
		return nil
	}
	var turns []*transcript.Entry
	for _, message := range rawjson.AsArray([]byte(record.Text)) {
		e, err := wire.Decode(api, message)
		if err != nil {
			return nil
		}
		turns = append(turns, e)
	}
	return turns
}

// hiddenRecord finds a reply's record by its fingerprint, which few replies need
// worked out. Of several tries that looked the same, it takes the latest.
func (p *past) hiddenRecord(anchor transcript.ID, sum func() string) *transcript.Record {
	for i := len(p.records) - 1; i >= 0; i-- {
		if r := &p.records[i]; r.Anchor == anchor && r.Kind == transcript.HiddenRecord && strings.HasPrefix(r.Key, sum()) {
			return r
		}
	}
	return nil
}

// fingerprint knows a reply again after a client has had it. Clients alter
// arguments, white space and the breaks between blocks, but keep call ids.
type fingerprint struct{ calls, text string }

func (f *fingerprint) add(events ...transcript.Event) {
	for _, ev := range events {
		switch ev.Kind {
		case transcript.Call:
			f.calls += ev.CallID + "\x00"
		case transcript.Message:
			f.text += strings.Join(strings.Fields(ev.Text), "")
		}
	}
}

func (f *fingerprint) sum() string {
	sum := sha256.Sum256([]byte(cmp.Or(f.calls, f.text)))
	return fmt.Sprintf("%x", sum[:12])
}
