package quiz

import (
	"context"
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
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
	if request, err = request.WithTools(tools...); err != nil {
		return "", err
	}
	for range MaxRounds {
		reply, err := p.send(ctx, request.Body)
		if err != nil {
			return "", err
		}
		spent.InputTokens += reply.Usage.Input
		spent.CachedTokens += reply.Usage.CacheRead
		spent.OutputTokens += reply.Usage.Output
		words, results, err := respond(p.API, reply.Messages, answer)
		if err != nil || results == nil {
			return words, err
		}
		if request, err = request.WithMessages(slices.Concat(resendable(p.API, reply.Messages), request.Answer(results...))...); err != nil {
			return "", err
		}
	}
	return "", nil
}

// respond gives a reply's words, and a result for each of its calls.
func respond(api transcript.API, messages [][]byte, answer func(transcript.Event) wire.Result) (words string, results []wire.Result, err error) {
	for _, message := range messages {
		entry, err := wire.Decode(api, message)
		if err != nil {
			return "", nil, err
		}
		for _, ev := range entry.Events {
			switch {
			case ev.Kind == transcript.Call && len(results) >= maxCalls:
				results = append(results, wire.Result{CallID: ev.CallID, Text: "too many calls at once", Failed: true})
			case ev.Kind == transcript.Call:
				results = append(results, answer(ev))
			case ev.Kind == transcript.Message:
				words += ev.Text + "\n"
			}
		}
	}
	return words, results, nil
}

// resendable drops what points into a response that the provider did not store.
func resendable(api transcript.API, messages [][]byte) (kept [][]byte) {
	if api != "responses" {
		return messages
	}
	for _, raw := range messages {
		if item := rawjson.AsObject(raw); item.Text("type") != "reasoning" || item.Has("encrypted_content") {
			kept = append(kept, item.Delete("id").Raw)
		}
	}
	return kept
}
