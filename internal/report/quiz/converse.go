package quiz

import (
	"context"

	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

const (
	// MaxRounds bounds the requests for one question under one policy.
	MaxRounds = 6
	// maxCalls bounds the calls that are answered in one round.
	maxCalls = 4
)

// Spent is the provider's own count of tokens.
type Spent struct {
	InputTokens  int `json:"input_tokens"`
	CachedTokens int `json:"cached_tokens"`
	OutputTokens int `json:"output_tokens"`
}

// converse answers the model's calls until it makes none, and gives its last
// words. They are empty if the rounds run out.
func (p *Provider) converse(
	ctx context.Context, view transcript.View, tools []wire.Tool, spent *Spent, answer func(call transcript.Event) wire.Result,
) (string, error) {
	body, err := wire.Convert(p.API, view, wire.Options{Model: p.Model, Client: true})
	if err != nil {
		return "", err
	}
	request, err := wire.Split(p.API, body)
	if err != nil {
		return "", err
	}
	request = request.With(request.Messages, tools...)
	for range MaxRounds {
		reply, err := p.send(ctx, request.Bytes())
		if err != nil {
			return "", err
		}
		spent.InputTokens += reply.Usage.Input
		spent.CachedTokens += reply.Usage.CacheRead
		spent.OutputTokens += reply.Usage.Output
		words, results := respond(wire.Events(p.format, reply), answer)
		if results == nil {
			return words, nil
		}
		request = request.Continue(reply, results)
	}
	return "", nil
}

// respond gives a reply's words, and a result for each of its calls.
func respond(reply []transcript.Event, answer func(transcript.Event) wire.Result) (words string, results []wire.Result) {
	for _, ev := range reply {
		switch {
		case ev.Kind == transcript.Call && len(results) >= maxCalls:
			results = append(results, wire.Result{CallID: ev.CallID, Text: "too many calls at once", Failed: true})
		case ev.Kind == transcript.Call:
			results = append(results, answer(ev))
		case ev.Kind == transcript.Message:
			words += ev.Text + "\n"
		}
	}
	return words, results
}
