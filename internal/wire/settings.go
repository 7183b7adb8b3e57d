package wire

import (
	"bytes"
	"iter"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/text/rawjson"
)

// ManualThinking reports whether the request turns thinking on with a fixed
// budget. The open turn must then start with a thinking block.
func (r *Request) ManualThinking() bool {
	return gjson.GetBytes(r.object.Get("thinking"), "type").Str == "enabled"
}

// Stream reports whether the request asks for a streamed reply.
func (r *Request) Stream() bool { return string(r.object.Get("stream")) == "true" }

// HeldByProvider reports whether the provider holds some of the history or will
// hold the reply, so that we cannot see all of the conversation.
func (r *Request) HeldByProvider() bool {
	for range r.items("item_reference") {
		return true
	}
	return r.API == "responses" && (continues(r.object) || string(r.object.Get("background")) == "true")
}

// continues reports whether a body adds to a history that the provider holds.
func continues(body rawjson.Object) bool {
	return body.Has("previous_response_id") || body.Has("conversation")
}

// items yields the Responses items of one type. It parses only those that might be.
func (r *Request) items(kind string) iter.Seq[rawjson.Object] {
	return func(yield func(rawjson.Object) bool) {
		if r.API != "responses" {
			return
		}
		for _, raw := range r.Messages {
			if typeOf(raw) == kind && !yield(rawjson.AsObject(raw)) {
				return
			}
		}
	}
}

// typeOf reads no further than an item's type, which clients write first.
func typeOf(item []byte) string {
	if rest, ok := bytes.CutPrefix(item, []byte(`{"type":"`)); ok {
		kind, _, _ := bytes.Cut(rest, []byte(`"`))
		return string(kind)
	}
	object := rawjson.AsObject(item)
	if object.Has("id") && len(object.Members) == 1 { // a reference may leave its type out
		return "item_reference"
	}
	return object.Text("type")
}
