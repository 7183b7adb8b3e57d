package codec

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/text/textutil"
)

// Refusal is what an error says about a request that a rewrite could mend.
type Refusal struct {
	Overflow bool // the prompt does not fit the context
	Images   bool // and the limit is on its pictures, not its tokens

	// Tokens is the prompt's size and Limit the most that it may be, or 0 where
	// the error does not say. Output that counts against the context is in neither.
	Tokens, Limit int

	Thinking    bool // a thinking block's binding or signature, or the item that must follow it
	Alternation bool // the template wants roles to alternate
	Usage       bool // the option that asks for a stream's usage
}

// Named reports whether the error names a fault that we know.
func (r Refusal) Named() bool { return r.Overflow || r.Thinking || r.Alternation || r.Usage }

const maxRefusalBytes = 16 << 10

// All in lower case, without backquotes.
var (
	overflowWords = []string{
		"prompt is too long", "exceed context limit", "context_length_exceeded", "maximum context length is",
		"input tokens exceed the configured limit", "exceeds the context window", "context length is only",
		"exceed_context_size_error", "exceeds the available context size", "longer than the context length",
		"exceeds the maximum number of tokens allowed", "input is too long",
		"maximum prompt length is", "too large for model with", "exceeded model token limit", "context window exceeds limit",
		"greater than the context length", "reduce the length of the messages", "range of input length should be",
		"exceeds the model's maximum context length", "context size has been exceeded", "prompt too long",
		"longer than the model's context length", "prompt exceeds max length", "model_max_prompt_tokens_exceeded",
		"but model only supports up to", "request payload size exceeds the limit",
	}
	// Any setting may exceed a limit, so these words count only of the prompt.
	overLimitPattern = textutil.Pattern(`(?:prompt|input|token count)[^."]* exceeds the limit of \d`)
	imagesPattern    = textutil.Pattern(`too many images|too much media|many-image requests|number of images|` +
		`at most \d+ image|\d+ images, exceeding|up to \d+ images`)
	rateWords     = []string{"rate_limit", "rate limit", "tokens per min"}
	thinkingWords = []string{"invalid signature", "invalid data", "cannot be modified"}

	limitPattern = textutil.Pattern(`\d(?: tokens)? > (\d+)(?: maximum|,|"|$)|context length is (?:only )?(\d+)|configured limit of (\d+)|` +
		`"n_ctx": ?(\d+)|(?:context size|tokens allowed) \(?(\d+)|length should be \[\d+, ?(\d+)|` +
		`(?:prompt length is|for model with|model token limit:|exceeds the limit of|maximum context length of|only supports up to) (\d+)`)
	promptPattern = textutil.Pattern(`(?:too long:|context limit:|resulted in|request has|you passed|(?:prompt|request) contains|token count (?:of|is)|requested:) (\d+)|` +
		`"n_prompt_tokens": ?(\d+)|(?:token count|request) \((\d+)`)
	totalPattern  = textutil.Pattern(`you requested (?:about )?(\d+) tokens`)
	outputPattern = textutil.Pattern(`\d \+ (\d+) >|(\d+) in the (?:completion|output)|requested (\d+) output tokens|is too large: (\d+)`)
)

// Refusal knows every provider's wordings, since a gateway passes on its
// upstream's error whatever format it speaks itself.
func (Common) Refusal(status int, body []byte) Refusal {
	if status == http.StatusTooManyRequests {
		return Refusal{}
	}
	if nested := ErrorIn(body); nested != nil {
		body = nested // a failed response also echoes the prompt, which could say anything
	}
	text := string(body[:min(len(body), maxRefusalBytes)])
	for range 2 { // a gateway quotes its upstream's error
		text = rawjson.Unquote([]byte(`"` + text + `"`))
	}
	text = strings.ToLower(strings.ReplaceAll(text, "`", ""))
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
	}
	refusal := Refusal{
		Overflow:    status == http.StatusRequestEntityTooLarge,
		Thinking:    says("bound to a different conversation", "without its required following item") || says("thinking") && says(thinkingWords...),
		Alternation: says("roles must alternate", "role 'user' after role 'tool'", "alternate between user and model", "and tool result blocks cannot be provided"),
		Usage:       says("stream_options", "include_usage"),
	}
	if imagesPattern().MatchString(text) && !says(rateWords...) {
		return Refusal{Overflow: true, Images: true}
	}
	overflows := says(overflowWords...) || overLimitPattern().MatchString(text)
	limit, output := stated(limitPattern(), text), stated(outputPattern(), text)
	if !overflows || says(rateWords...) || limit > 0 && output >= limit { // no prompt would fit
		return refusal
	}
	refusal.Overflow, refusal.Limit = true, max(0, limit-output)
	refusal.Tokens = stated(promptPattern(), text)
	if refusal.Tokens == 0 {
		refusal.Tokens = max(0, stated(totalPattern(), text)-output)
	}
	return refusal
}

// ErrorIn finds the error in a body of any provider's, or gives nil.
func ErrorIn(body []byte) []byte {
	if list := rawjson.AsArray(body); len(list) > 0 {
		body = list[0]
	}
	object := rawjson.AsObject(body)
	if object.Has("response") {
		object = rawjson.AsObject(object.Get("response"))
	}
	if !object.Has("error") {
		return nil
	}
	return object.Get("error")
}

// stated gives the number that pattern finds first, or 0.
func stated(pattern *regexp.Regexp, text string) int {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	n, err := strconv.ParseInt(strings.Join(match[1:], ""), 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}
