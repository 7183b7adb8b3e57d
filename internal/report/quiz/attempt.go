package quiz

import (
	"context"
	"errors"
	"slices"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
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
	view = append(redacted(view), transcript.Item{Record: &transcript.Record{Text: a.question.text}})
	tools := []wire.Tool{decoy}
	if a.score.Policy.HasRecall() {
		for _, tool := range recall.Tools() {
			tools = append(tools, wire.Tool(tool))
		}
	}
	answer, err := a.provider.converse(ctx, view, tools, &a.score.Spent, func(call transcript.Event) wire.Result { return a.call(ctx, call) })
	switch {
	case errors.Is(err, errTooLong):
		a.score.TooLong++
	case err != nil:
		return err
	case a.question.answeredBy(answer):
		a.score.Correct++
		if !a.reran {
			a.score.Unaided++
		}
	}
	a.score.Asked++
	return nil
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
