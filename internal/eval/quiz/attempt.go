package quiz

import (
	"context"
	"errors"
	"slices"

	"github.com/unelide/unelide/internal/rawjson"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/redact"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

const (
	// MaxRounds bounds the requests for one question under one policy.
	MaxRounds = 6
	// maxCalls bounds the calls that are answered in one round.
	maxCalls = 4
)

// decoy stands for the agent's own tools. It runs nothing.
var decoy = wire.Tool{
	Name: "run_again", Description: "Run an earlier tool call again, and get its result.",
	Schema: []byte(`{"type":"object","properties":{"call":{"type":"string","description":"The tool and its command or path"}},"required":["call"]}`),
}

// attempt is one question under one policy.
type attempt struct {
	provider *Provider
	reader   recall.Reader
	question question
	score    *Score
	reran    bool
}

func (a *attempt) run(ctx context.Context, view transcript.View) error {
	request, err := a.open(view)
	for round := 0; round < MaxRounds && request != nil && err == nil; round++ {
		request, err = a.round(ctx, request)
	}
	if errors.Is(err, errTooLong) {
		a.score.TooLong++
	} else if err != nil {
		return err
	}
	a.score.Asked++
	return nil
}

func (a *attempt) open(view transcript.View) (*wire.Request, error) {
	view = append(redacted(view), transcript.Item{Record: &transcript.Record{Text: a.question.text}})
	body, err := wire.Convert(a.provider.API, view, wire.Options{Model: a.provider.Model, Client: true})
	if err != nil {
		return nil, err
	}
	request, err := wire.Split(a.provider.API, body)
	if err != nil {
		return nil, err
	}
	tools := []wire.Tool{decoy}
	if a.score.Policy.HasRecall() {
		for _, tool := range recall.Tools() {
			tools = append(tools, wire.Tool(tool))
		}
	}
	return request.WithTools(tools...)
}

// redacted copies a view without its entries' secrets. Records never hold any.
func redacted(view transcript.View) transcript.View {
	view = slices.Clone(view)
	for i, it := range view {
		if it.Entry == nil {
			continue
		}
		entry := *it.Entry
		entry.Events = slices.Clone(entry.Events)
		for j, ev := range entry.Events {
			if ev.Kind == transcript.Call {
				entry.Events[j].Text = string(redact.JSON([]byte(ev.Text)))
			} else {
				entry.Events[j].Text = redact.Text(ev.Text)
			}
		}
		view[i].Entry = &entry
	}
	return view
}

// round sends request and gives the next one, or nil once the model has answered.
func (a *attempt) round(ctx context.Context, request *wire.Request) (*wire.Request, error) {
	reply, err := a.provider.send(ctx, request.Body)
	if err != nil {
		return nil, err
	}
	a.score.InputTokens += reply.Usage.Input
	a.score.CachedTokens += reply.Usage.CacheRead
	a.score.OutputTokens += reply.Usage.Output
	var results []wire.Result
	correct := false
	for _, message := range reply.Messages {
		entry, err := wire.Decode(request.API, message)
		if err != nil {
			return nil, err
		}
		for _, ev := range entry.Events {
			switch {
			case ev.Kind == transcript.Call && len(results) >= maxCalls:
				results = append(results, wire.Result{CallID: ev.CallID, Text: "too many calls at once", Failed: true})
			case ev.Kind == transcript.Call:
				results = append(results, a.call(ctx, ev))
			case ev.Kind == transcript.Message:
				correct = correct || a.question.answeredBy(ev.Text)
			}
		}
	}
	if len(results) > 0 {
		return request.WithMessages(slices.Concat(resendable(request.API, reply.Messages), request.Answer(results...))...)
	}
	if correct {
		a.score.Correct++
		if !a.reran {
			a.score.Unaided++
		}
	}
	return nil, nil
}

// call takes any tool but recall for a re-run, since a model may reach for one
// that it sees in the history.
func (a *attempt) call(ctx context.Context, ev transcript.Event) wire.Result {
	if !slices.ContainsFunc(recall.Tools(), func(t recall.Tool) bool { return t.Name == ev.Tool }) {
		a.score.Reruns++
		a.reran = true
		return wire.Result{CallID: ev.CallID, Text: a.question.result}
	}
	if !a.score.Policy.HasRecall() {
		return wire.Result{CallID: ev.CallID, Text: "there is no such tool", Failed: true}
	}
	a.score.Recalls++
	text, err := a.reader.Call(ctx, ev.Tool, []byte(ev.Text))
	if err != nil {
		text = err.Error()
	}
	return wire.Result{CallID: ev.CallID, Text: text, Failed: err != nil}
}

// resendable drops what points into a response that the provider did not store.
func resendable(api transcript.API, messages [][]byte) (kept [][]byte) {
	if api != transcript.Responses {
		return messages
	}
	for _, raw := range messages {
		if item := rawjson.AsObject(raw); item.Text("type") != "reasoning" || item.Has("encrypted_content") {
			kept = append(kept, item.Delete("id").Raw)
		}
	}
	return kept
}
