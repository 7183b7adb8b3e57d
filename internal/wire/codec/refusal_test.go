package codec

import (
	"strconv"
	"testing"
)

func refusals() map[string]Refusal {
	over := func(tokens, limit int) Refusal { return Refusal{Overflow: true, Tokens: tokens, Limit: limit} }
	const context = "This model's maximum context length is 8192 tokens. "
	bodies := map[string]Refusal{
		`{"error":{"message":"prompt is too long: 9 tokens \u003e 8 maximum"}}`:                                  over(9, 8),
		`{"type":"error","code":"context_length_exceeded"}`:                                                      over(0, 0),
		`{"error":{"type":"exceed_context_size_error","n_prompt_tokens":9,"n_ctx":8}}`:                           over(9, 8),
		`{"error":"the prompt is longer than the context length"}`:                                               over(0, 0),
		`{"error":{"metadata":{"raw":"{\"message\":\"prompt is too long: 9 tokens \\u003e 8 maximum\"}"}}}`:      over(9, 8),
		`[{"error":{"message":"The input token count (9) exceeds the maximum number of tokens allowed (8)."}}]`:  over(9, 8),
		`{"type":"response.failed","response":{"error":{"message":"Your input exceeds the context window"}}}`:    over(0, 0),
		`{"type":"response.failed","response":{"instructions":"prompt is too long","error":{"message":"oops"}}}`: {},
		`{"error":{"code":"rate_limit_exceeded","message":"Input is too long for your tokens per min"}}`:         {},
		`request (9 tokens) exceeds the available context size (8 tokens)`:                                       over(9, 8),
	}
	for message, want := range map[string]Refusal{
		"input length and `max_tokens` exceed context limit: 190 + 20 > 200, decrease input length":      over(190, 180),
		"Input tokens exceed the configured limit of 272 tokens. Your messages resulted in 300 tokens.":  over(300, 272),
		context + "However, you requested 9000 tokens (8000 in the messages, 1000 in the completion).":   over(8000, 7192),
		context + "However, you requested about 9000 tokens (8000 of text input, 1000 in the output).":   over(8000, 7192),
		context + "However, you requested 1000 output tokens and your prompt contains at least 7193":     over(0, 7192),
		"'max_tokens' is too large: 8000. " + context + "Your request has 500 input tokens":              over(500, 192),
		"'max_tokens' is too large: 9000. " + context + "Your request has 500 input tokens":              {},
		"You passed 9 input tokens and requested 0 output tokens. The model's context length is only 8":  over(9, 8),
		"max_tokens: 100000 > 64000, which is the maximum allowed number of output tokens":               {},
		"messages.1.content.0: The block is bound to a different conversation":                           {Thinking: true},
		"Item 'rs_1' of type 'reasoning' was provided without its required following item.":              {Thinking: true},
		"Invalid `signature` in `thinking` block":                                                        {Thinking: true},
		"`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified":    {Thinking: true},
		"This model's maximum prompt length is 8 but the request contains 9 tokens.":                     over(9, 8),
		"Prompt contains 9 tokens and 0 draft tokens, too large for model with 8 maximum context length": over(9, 8),
		"Your request exceeded model token limit: 8 (requested: 9)":                                      over(9, 8),
		"invalid params, context window exceeds limit (2013)":                                            over(0, 0),
		"prompt token count of 9 exceeds the limit of 8":                                                 over(9, 8),
		"The number of tokens to keep from the initial prompt is greater than the context length":        over(0, 0),
		"Please reduce the length of the messages or completion.":                                        over(0, 0),
		"Range of input length should be [1, 8]":                                                         over(0, 8),
		"Requested token count exceeds the model's maximum context length of 8 tokens":                   over(0, 8),
		"Context size has been exceeded.":                                                                over(0, 0),
		"max_tokens exceeds the limit of 8192":                                                           {},
		"Too much media: 0 document pages + 107 images > 100":                                            {Overflow: true, Images: true},
		"At most 5 image(s) may be provided in one request.":                                             {Overflow: true, Images: true},
		"request contains 52 images, exceeding the maximum of 50 allowed per request":                    {Overflow: true, Images: true},
		"Unexpected role 'user' after role 'tool'":                                                       {Alternation: true},
		"Unrecognized request argument supplied: stream_options":                                         {Usage: true},
		"invalid signature on the request":                                                               {},
		"After the optional system message, conversation roles must alternate user/assistant/user/... ":  {Alternation: true},
	} {
		bodies[`{"error":{"message":`+strconv.Quote(message)+`}}`] = want
	}
	return bodies
}

func TestReadRefusal(t *testing.T) {
	for body, want := range refusals() {
		if got := (Common{}).Refusal(400, []byte(body)); got != want {
			t.Errorf("%s: got %+v, want %+v", body, got, want)
		}
	}
}

func FuzzReadRefusal(f *testing.F) {
	for body := range refusals() {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		if got := (Common{}).Refusal(400, body); got.Tokens < 0 || got.Limit < 0 || !got.Overflow && got.Tokens+got.Limit > 0 {
			t.Errorf("got %+v", got)
		}
	})
}
