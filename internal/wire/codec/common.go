package codec

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
)

// Common is the part of a [Codec] that most formats share. A format embeds it,
// and overrides what it does another way.
type Common struct {
	ListKey, PromptKey string // the members of a request that hold the messages and the prompt
	ReplyKey           string // a member that only a whole reply has
	MaxTools           int    // 0 for no limit
}

// histories lets a request be checked only where it differs from earlier ones.
var histories rawjson.Memo

// ErrNoList is the error for a body without a list of messages.
var ErrNoList = errors.New("has no")

// ErrOtherFormat is the error for a body that shares a format's route, and is not in that format.
var ErrOtherFormat = errors.New("it is in another format")

// Parse finds the model and the streaming flag in the body. With [ErrNoList] it
// still gives the rest of the request.
func (c Common) Parse(path string, body []byte) (Request, error) {
	object, messages, sums, err := histories.ParseList(body, c.ListKey)
	if err != nil {
		return Request{}, err
	}
	r := Request{
		Path: path, Object: object, Messages: messages, Sums: sums,
		Model: object.Text("model"), Streamed: string(object.Get("stream")) == "true",
	}
	if c.PromptKey != "" {
		r.Prompt = Whole(transcript.Message, object.Get(c.PromptKey)).Text
	}
	if object.Has("tools") {
		r.Tools = object.Get("tools")
	}
	if !bytes.HasPrefix(c.List(object), []byte("[")) {
		err = fmt.Errorf("%w %q list", ErrNoList, c.ListKey)
	}
	return r, err
}

// List gives the member under ListKey.
func (c Common) List(body rawjson.Object) []byte { return body.Get(c.ListKey) }

// WithList sets the member under ListKey.
func (c Common) WithList(frame rawjson.Object, messages [][]byte) []byte {
	return frame.WithList(c.ListKey, messages)
}

// SetModel names the model in the body.
func (Common) SetModel(r *Request, model string) { r.Object = r.Object.SetText("model", model) }

// Start adds nothing.
func (Common) Start(frame rawjson.Object, _ int) rawjson.Object { return frame }

// TakesTools wants a list of tools with room for ours, and a single choice.
func (c Common) TakesTools(r *Request) bool {
	const room = 8
	tools := len(rawjson.AsArray(r.Tools))
	choices, _ := strconv.ParseFloat(string(r.Object.Get("n")), 64)
	return tools > 0 && choices <= 1 && (c.MaxTools == 0 || tools+room <= c.MaxTools)
}

// ToolNames reads the request's list of tools.
func (Common) ToolNames(r *Request) []string { return AppendToolNames(nil, r.Tools) }

// WantsJSON is never true.
func (Common) WantsJSON(*Request) bool { return false }

// AskUsage changes nothing, since usage comes unasked.
func (Common) AskUsage(*Request) bool { return false }

// ThinkingRule demands nothing.
func (Common) ThinkingRule(*Request) transcript.ThinkingRule { return transcript.FreeThinking }

// CacheLifetime goes by the request's cache options. Without any it is the
// longest default that is documented, since too short a guess breaks a live cache.
func (Common) CacheLifetime(r *Request) time.Duration {
	retention := r.Object.Text("prompt_cache_retention")
	for _, stated := range []string{rawjson.AsObject(r.Object.Get("prompt_cache_options")).Text("ttl"), retention} {
		if lifetime, err := time.ParseDuration(stated); err == nil {
			return lifetime
		}
	}
	if retention == "in_memory" {
		return 10 * time.Minute
	}
	return 30 * time.Minute
}

// Chained is never true.
func (Common) Chained(rawjson.Object) bool { return false }

// HeldByProvider is never true.
func (Common) HeldByProvider(*Request) bool { return false }

// Serves is never true.
func (Common) Serves(*url.URL, string) bool { return false }

// Authorize sends the key as a bearer token.
func (Common) Authorize(header http.Header, key string) {
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
}

// Suggests is never true.
func (Common) Suggests(rawjson.Object, []rawjson.Object) bool { return false }

// IsDirective is true of system and developer messages.
func (Common) IsDirective(message []byte) bool { return Role(RoleName(message)) == transcript.System }

// RoleName gives a message's role as it is written, and reads no further.
func RoleName(message []byte) string {
	if rest, ok := bytes.CutPrefix(message, []byte(`{"role":"`)); ok {
		for _, name := range []string{"user", "assistant", "model"} {
			if len(rest) > len(name) && string(rest[:len(name)]) == name && rest[len(name)] == '"' {
				return name
			}
		}
	}
	return gjson.GetBytes(message, "role").Str
}

// SaidBlocks gives the blocks, with their commas, of a message that we wrote as
// {"role":"user","KEY":[BLOCKS]}. It spares parsing a fold's long text.
func SaidBlocks(message []byte) []byte {
	return message[bytes.IndexByte(message, '[')+1 : len(message)-len("]}")]
}

// Say writes a role and a string.
func (Common) Say(role transcript.Role, text string) []byte {
	return From(role).SetText("content", text).Raw
}

// Mend changes nothing.
func (Common) Mend(transcript.View, [][]byte, *Request) {}

// Bridge is the reply that stands between a result and a user's message.
const Bridge = "Noted."

// Alternate changes nothing.
func (Common) Alternate(messages [][]byte) [][]byte { return messages }

// IsReply looks for ReplyKey in a value that has no role and no type.
func (c Common) IsReply(value rawjson.Object) bool {
	return value.Text("role") == "" && value.Text("type") == "" && value.Has(c.ReplyKey)
}

// UsageOnly keeps the member "usage".
func (Common) UsageOnly(reply rawjson.Object) rawjson.Object { return reply.Only("usage") }

// Resendable changes nothing.
func (Common) Resendable(messages [][]byte) [][]byte { return messages }

// FitAnswer changes nothing.
func (Common) FitAnswer(answer, _ []byte) ([]byte, bool) { return answer, true }
