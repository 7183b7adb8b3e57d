package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

const (
	// After mostRounds the model is told to stop recalling, and then we stop for it.
	mostRounds  = 8
	limitNotice = "[Unelide stopped this reply, because the model kept calling its recall tools.]"
)

var errRecallLimit = errors.New("that is the limit on recall for one reply: carry on with what you have")

// hiddenRounds holds the turns in which we answer the model ourselves.
type hiddenRounds struct {
	anchor  transcript.ID // the leaf of the client's request
	rounds  int
	turns   [][]byte
	visible fingerprint // of what the client has been shown
	resumed *resumed    // the reply that this one continues, or nil

	// erasuresAtStart is the session's count of erasures at the first round. If it
	// has changed, the turns may hold purged text and are not stored.
	erasuresAtStart int
}

// Hidden gives a test for the tools whose calls we answer, and which the client
// must not see. It is nil if there can be none.
func (x *Exchange) Hidden() func(tool string) bool {
	if len(x.frame.added) == 0 || x.options.Shadow {
		return nil
	}
	return x.ours
}

func (x *Exchange) ours(tool string) bool {
	return !x.options.Shadow && slices.ContainsFunc(x.frame.added, func(t wire.Tool) bool { return t.Name == tool })
}

// ShowsLastRoundOnly reports whether the client must not see the text of a round
// that only recalled, since it expects the reply to be one JSON value.
func (x *Exchange) ShowsLastRoundOnly() bool { return x.Hidden() != nil && x.frame.request.WantsJSON() }

// offered gives the tools to add to the next request. If the client demands a call,
// ours go at the limit on recall, so that the model has to call one of the client's.
func (x *Exchange) offered() []wire.Tool {
	if x.hidden.rounds >= mostRounds && x.frame.request.ToolChoice().Required {
		return nil
	}
	return x.frame.added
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
	x.Settle()
	c, done := x.open()
	defer done()
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	x.accepted(ctx, c)
	if x.ShowsLastRoundOnly() {
		x.hidden.visible = fingerprint{}
	}

	var ours []transcript.Event
	var entries []*transcript.Entry
	theirs := 0
	for _, message := range round.Messages {
		e, err := wire.Decode(x.frame.request.API, slices.Clone(message))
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
			x.hidden.visible.add(e.API, ev)
		}
	}
	step := Step{Spent: x.account(ctx, c, round.Usage, entries, len(ours)+theirs == 0)}
	if len(ours) == 0 && x.hidden.rounds == 0 {
		if x.round.past.hiddenRecord(x.hidden.anchor, x.hidden.visible.sum) != nil {
			// An earlier try recalled and then gave the same reply. An empty record replaces its turns.
			x.keepHiddenTurns(ctx, c)
		}
		x.keepResumed(ctx, c, round.Messages)
		return step
	}

	r := &x.hidden
	for _, e := range entries {
		r.turns = append(r.turns, e.Raw)
	}
	r.turns = append(r.turns, x.frame.request.Answer(x.answer(ctx, c, ours)...)...)
	r.rounds++
	step.Spent.Recalls = len(ours)
	if len(ours) > 0 && theirs == 0 && !round.Truncated {
		step.Again = r.rounds <= mostRounds+1
		if step.Again {
			return step
		}
		step.Notice, r.turns = limitNotice, append(r.turns, x.frame.request.Say(limitNotice))
		r.visible.add(x.frame.request.API, transcript.Event{Kind: transcript.Message, Text: limitNotice})
	}
	x.keepHiddenTurns(ctx, c)
	x.keepResumed(ctx, c, r.turns)
	if x.anonymous && len(ours) > 0 {
		x.engine.callers.note(x.id, x.hidden.visible)
	}
	return step
}

func (x *Exchange) answer(ctx context.Context, c *Conversation, calls []transcript.Event) []wire.Result {
	if len(calls) == 0 {
		return nil
	}
	// Conversations without a name share a session if they open alike, so each of
	// those sees only its own path.
	var only transcript.ID
	if x.anonymous {
		only = x.round.leaf
	}
	// However many calls there are, time is left to store their answers.
	ctx, cancel := context.WithTimeout(ctx, storeTimeout*2/3)
	defer cancel()
	reader, unreadable := c.reader(ctx, only, &x.options)
	reader.PageChars = pageChars(cmp.Or(x.calibration().Ceiling, x.options.Settings.Budget)-x.frame.call.FixedTokens, len(calls))
	if ceiling := x.calibration().Ceiling; ceiling > 0 { // media may pass the budget, but not what the provider takes
		reader.MediaTokens = mediaTokens(ceiling-x.frame.call.FixedTokens, len(calls))
	}
	book := sync.OnceValue(func() *notes.Book { return notes.Of(x.round.path) }) // one reply may write and then read
	reader.Notes = func(context.Context) (*notes.Book, error) { return book(), nil }
	reader = x.engine.WithEvidence(x.engine.WithRelated(reader, x.options.RecallScope), x.options.Evidence)
	results := make([]wire.Result, len(calls))
	for i, call := range calls {
		answer, err := recall.Answer{}, cmp.Or(unreadable, errRecallLimit) // as an error, so that a write past it counts as refused
		if x.hidden.rounds < mostRounds && unreadable == nil {
			answer, err = reader.Answer(ctx, call.Tool, []byte(call.Text))
		}
		results[i] = resultOf(&call, answer, err)
	}
	return results
}

// resultOf shows the model an answer, or why there is none.
func resultOf(call *transcript.Event, answer recall.Answer, err error) wire.Result {
	if err != nil {
		return wire.Result{CallID: call.CallID, Tool: call.Tool, Text: err.Error(), Failed: true}
	}
	return wire.Result{CallID: call.CallID, Tool: call.Tool, Text: answer.Text, Media: answer.Media}
}

// keepHiddenTurns stores the turns, under the reply that the client will send back.
func (x *Exchange) keepHiddenTurns(ctx context.Context, c *Conversation) {
	x.keepTurns(ctx, c, x.hidden.anchor, x.hidden.visible, x.hidden.turns)
}

func (x *Exchange) keepTurns(ctx context.Context, c *Conversation, anchor transcript.ID, visible fingerprint, messages [][]byte) {
	p := &x.round.past
	if !p.loaded || p.cursor.Erasures != x.hidden.erasuresAtStart {
		return
	}
	turns := rawjson.Array(messages...)
	record := transcript.Record{
		Anchor: anchor, Kind: transcript.HiddenRecord, Text: string(turns),
		Key: fmt.Sprintf("%s/%d/%x", visible.sum(), len(p.records), xxh3.Hash(turns)),
	}
	if _, err := c.addRecords(ctx, p, record); err != nil && !isErased(err) && !errors.Is(err, errErasedSince) {
		x.options.Log.Warn("the store failed, so this recall will be forgotten at a restart", "cause", err)
		c.remember(p, record)
	}
}
