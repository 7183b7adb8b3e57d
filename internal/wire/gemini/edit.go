package gemini

import (
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

func content(role transcript.Role, parts ...rawjson.Object) []byte {
	name := "user"
	if role == transcript.Assistant {
		name = "model"
	}
	return withParts(rawjson.Object{}.SetText("role", name), parts).Raw
}

func textPart(text string) rawjson.Object { return rawjson.Object{}.SetText("text", text) }

// function starts a call or a response. An id that is only the name is left out.
func function(id, name string) rawjson.Object {
	if id == "" || id == name {
		return rawjson.Object{}.SetText("name", name)
	}
	return rawjson.Object{}.SetText("id", id).SetText("name", name)
}

func callPart(id, name, arguments string) rawjson.Object {
	return rawjson.Object{}.Set("functionCall", function(id, name).Set("args", codec.Arguments(arguments)).Raw)
}

func responsePart(function rawjson.Object) rawjson.Object {
	return rawjson.Object{}.Set("functionResponse", function.Raw)
}

// withOutput gives a function response that holds text, under the keys that Google names for it.
func withOutput(function rawjson.Object, text string, failed bool) rawjson.Object {
	key := "output"
	if failed {
		key = "error"
	}
	return function.Set("response", rawjson.Object{}.SetText(key, text).Raw)
}

func isFailure(result transcript.Event) bool {
	return result.Outcome.Status == transcript.Failed || result.Outcome.Status == transcript.Denied
}

// Say writes one text part.
func (Codec) Say(role transcript.Role, text string) []byte { return content(role, textPart(text)) }

// Edit swaps and drops parts, and gives nil if none is left. A part keeps its signature.
func (Codec) Edit(message codec.Message, item transcript.Item) []byte {
	var parts []rawjson.Object
	changed := false
	for i, part := range message.Parts {
		switch text, swapped := codec.Swapped(item, i); {
		case item.DropThinking && part.Kind == transcript.Thinking:
			changed = true
		case swapped:
			changed, parts = true, append(parts, swap(part, text))
		default:
			parts = append(parts, part.Native)
		}
	}
	switch {
	case !changed:
		return message.Raw.Raw
	case parts == nil:
		return nil
	}
	return withParts(message.Raw, parts).Raw
}

func swap(part codec.Part, text string) rawjson.Object {
	native := part.Native
	switch part.Kind {
	case transcript.Call:
		return native.Set(spelled(native, "functionCall"), child(native, "functionCall").Set("args", codec.Arguments(text)).Raw)
	case transcript.Result:
		response := withOutput(child(native, "functionResponse").Delete("parts"), text, isFailure(part.Event))
		return native.Set(spelled(native, "functionResponse"), response.Raw)
	}
	return native.Only(spelled(native, signatureKey)).SetText("text", text)
}

// Restate writes a content for each erased entry.
func (Codec) Restate(view transcript.View) {
	for _, e := range codec.Erased(view) {
		var parts []rawjson.Object
		for _, ev := range e.Events {
			switch ev.Kind {
			case transcript.Thinking:
			case transcript.Call:
				parts = append(parts, callPart(ev.CallID, ev.Tool, ev.Text))
			case transcript.Result:
				parts = append(parts, responsePart(withOutput(function(ev.CallID, ev.Tool), codec.Plain(ev), isFailure(ev))))
			default:
				parts = append(parts, textPart(codec.Spoken(ev)))
			}
		}
		if parts == nil {
			parts = append(parts, textPart(transcript.PurgedText))
		}
		signFirstCall(parts)
		e.Wire = content(e.Role, parts...)
	}
}

// Answer gives one content, since all of a reply's responses must share one.
func (Codec) Answer(results []codec.Result) [][]byte {
	parts := make([]rawjson.Object, len(results))
	for i, r := range results {
		var media []rawjson.Object
		for _, m := range r.Media {
			if part := mediaPart(m); part.Raw != nil {
				media = append(media, part)
			} else {
				r.Text += "\n[an attachment that this API cannot carry]"
			}
		}
		response := withOutput(function(r.CallID, r.Tool), r.Text, r.Failed)
		if media != nil {
			response = withParts(response, media)
		}
		parts[i] = responsePart(response)
	}
	return [][]byte{content(transcript.User, parts...)}
}

var responseMediaTypes = []string{"image/png", "image/jpeg", "image/webp", "application/pdf", "text/plain"}

// mediaPart gives an empty part for what a function response cannot hold.
func mediaPart(m transcript.Media) rawjson.Object {
	if m.IsText() {
		m.Type = "text/plain"
	}
	if m.Data == nil || !slices.Contains(responseMediaTypes, m.Type) {
		return rawjson.Object{}
	}
	return rawjson.Object{}.Set("inlineData", rawjson.Object{}.SetText("mimeType", m.Type).SetText("data", codec.Base64(m)).Raw)
}
