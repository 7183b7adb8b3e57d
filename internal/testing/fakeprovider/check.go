// Package fakeprovider stands in for the model providers in tests. It refuses
// the requests that they refuse, in their words.
//
// The rules come from the providers' documentation and from public reports of
// their errors, not from live calls. The package shares no code with the codecs
// that it checks, so that it cannot share their mistakes.
package fakeprovider

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// An Error is a provider's refusal of a request.
type Error struct {
	Status  int    // the HTTP status
	Message string // holds the phrase by which clients recognise the refusal
}

func (e *Error) Error() string { return fmt.Sprintf("HTTP %d: %s", e.Status, e.Message) }

func invalid(format string, args ...any) error {
	return &Error{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

// Check returns an *Error if the provider of api, which is "anthropic", "chat",
// "gemini" or "responses", would refuse the request body.
//
// A body need not be ready to send: it may leave out max_tokens, and the model,
// in which case the rules of the newest models apply, except that it may end
// with the assistant's message.
func Check(api string, body []byte) error {
	switch api {
	case "anthropic":
		return check(body, anthropicRules)
	case "converse":
		return checkConverse(body)
	case "chat":
		return check(body, chatRules)
	case "responses":
		return check(body, responsesRules)
	case "gemini":
		return check(body, geminiRules)
	}
	return fmt.Errorf("unknown API %q: want anthropic, chat, gemini or responses", api)
}

func check[R any](body []byte, rules []func(*R) error) error {
	req, err := parse[R](body)
	if err != nil {
		return err
	}
	for _, rule := range rules {
		if err := rule(req); err != nil {
			return err
		}
	}
	return nil
}

func parse[R any](body []byte) (*R, error) {
	if !utf8.Valid(body) {
		return nil, invalid("The request body is not valid JSON: str is not valid UTF-8")
	}
	var req R
	if err := json.Unmarshal(body, &req); err != nil {
		return nil, invalid("The request body is not valid JSON: %v", err)
	}
	return &req, nil
}

// content is a field that holds a string or a list of parts. If it is absent or
// null, both are nil.
type content[P any] struct {
	Text  *string
	Parts []P
}

func (c *content[P]) UnmarshalJSON(raw []byte) error {
	if raw[0] == '"' {
		// The decoder has checked raw already, and texts are most of a body.
		c.Text = new(gjson.ParseBytes(raw).Str)
		return nil
	}
	return json.Unmarshal(raw, &c.Parts)
}

func (c content[P]) absent() bool { return c.Text == nil && c.Parts == nil }

func isObject(raw json.RawMessage) bool { return bytes.HasPrefix(raw, []byte("{")) }

var (
	idPattern   = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)
	namePattern = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
)
