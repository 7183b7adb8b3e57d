package gemini

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// listed reads a list of objects. The API takes a lone object for a list of one.
func listed(value []byte) []rawjson.Object {
	if bytes.HasPrefix(value, []byte("{")) {
		return []rawjson.Object{rawjson.AsObject(value)}
	}
	return codec.Blocks(value)
}

func partsOf(content rawjson.Object) []rawjson.Object { return listed(content.Get("parts")) }

func raws(objects []rawjson.Object) [][]byte {
	all := make([][]byte, len(objects))
	for i, object := range objects {
		all[i] = object.Raw
	}
	return all
}

func withParts(content rawjson.Object, parts []rawjson.Object) rawjson.Object {
	return content.Set("parts", rawjson.Array(raws(parts)...))
}

func isCall(part rawjson.Object) bool { return has(part, "functionCall") }

func isResponse(part rawjson.Object) bool { return has(part, "functionResponse") }

func isThought(part rawjson.Object) bool { return string(part.Get("thought")) == "true" }

func isMedia(part rawjson.Object) bool { return has(part, "inlineData") || has(part, "fileData") }

func isModel(content rawjson.Object) bool { return content.Text("role") == "model" }

// Claims looks for parts without a type. Other programs' messages have typed ones.
func (Codec) Claims(message rawjson.Object) bool {
	if !message.Has("parts") || message.Has("content") {
		return false
	}
	parts := partsOf(message)
	return isModel(message) || len(parts) > 0 && !parts[0].Has("type") &&
		slices.Contains([]string{"", "user", "function", "tool"}, message.Text("role"))
}

// IsDirective is never true, since the prompt is outside the list.
func (Codec) IsDirective([]byte) bool { return false }

// Decode gives one event for each part. Some clients keep the model's text in the
// pieces that a stream cut. Those are one event, or a word or secret could be in two.
func (Codec) Decode(message rawjson.Object) (transcript.Role, []codec.Part) {
	role, natives := transcript.User, partsOf(message)
	if isModel(message) {
		role, natives = transcript.Assistant, joinTexts(natives)
	}
	var parts []codec.Part
	afterResult := false
	for _, native := range natives {
		event := decodePart(native)
		if afterResult && isMedia(native) { // older models take a tool's pictures only beside its result
			event.Origin = transcript.Injected
		} else {
			afterResult = event.Kind == transcript.Result
		}
		parts = append(parts, codec.Part{Event: event, Native: native})
	}
	if parts == nil {
		parts = []codec.Part{{Event: transcript.Event{Kind: transcript.Message}}}
	}
	return role, parts
}

func decodePart(part rawjson.Object) transcript.Event {
	switch {
	case isCall(part):
		call := child(part, "functionCall")
		event := transcript.Event{Kind: transcript.Call, Text: "{}", Tool: call.Text("name"), CallID: idOf(call)}
		if call.Has("args") {
			event.Text = codec.Unindented(call.Get("args"))
		}
		return event
	case isResponse(part):
		return decodeResponse(child(part, "functionResponse"))
	case isThought(part):
		return transcript.Event{Kind: transcript.Thinking, Text: part.Text("text")}
	case isMedia(part):
		return decodeMedia(part)
	case part.Has("text"), len(part.Members) == 1 && isSigned(part):
		return transcript.Event{Kind: transcript.Message, Text: part.Text("text")}
	}
	return codec.Other(part.Delete(spelled(part, signatureKey)))
}

// idOf gives the id of a call or a response, or else its tool's name.
func idOf(function rawjson.Object) string { return cmp.Or(function.Text("id"), function.Text("name")) }

func decodeResponse(function rawjson.Object) transcript.Event {
	event := transcript.Event{Kind: transcript.Result, Tool: function.Text("name"), CallID: idOf(function)}
	response := rawjson.AsObject(function.Get("response"))
	if failed(response) {
		event.Outcome.Status = transcript.Failed
	}
	value := response.Raw
	if m := response.Members; len(m) == 1 && rawjson.IsString(m[0].Value) && slices.Contains(plainKeys, m[0].Key) {
		value = m[0].Value
	}
	event.Text = codec.TextOrJSON(value)
	for _, part := range partsOf(function) {
		media := decodeMedia(part)
		event.Images += media.Images
		event.Documents += media.Documents
		event.OpaqueTokens += media.OpaqueTokens
	}
	return event
}

// plainKeys are those under which clients put a tool's text, since a response must be an object.
var plainKeys = []string{"output", "error", "result", "content"}

func failed(response rawjson.Object) bool {
	cause := response.Get("error")
	return !codec.Empty(cause) && string(cause) != "false"
}

func decodeMedia(part rawjson.Object) transcript.Event {
	for _, key := range []string{"inlineData", "fileData"} {
		if strings.HasPrefix(rawjson.Unquote(get(child(part, key), "mimeType")), "image/") {
			return codec.Block(codec.Typed("image"))
		}
	}
	return codec.Document(part)
}
