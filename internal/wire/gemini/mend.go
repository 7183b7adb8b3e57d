package gemini

import (
	"bytes"
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Mend merges neighbours of one role, such as a fold and the request before it, or
// our responses and the client's. It then suits signatures and media to the model.
func (Codec) Mend(view transcript.View, messages [][]byte, client *codec.Request) {
	mergeRuns(view, messages)
	if client == nil || !isOld(client.Model) {
		signOpenLoop(messages)
		return
	}
	for i, raw := range messages {
		// The first search rules out most messages, and its rare first byte makes it faster.
		if bytes.Contains(raw, []byte(`Data"`)) && bytes.Contains(raw, []byte(`"inlineData"`)) {
			messages[i] = hoistMedia(raw)
		}
	}
}

// Alternate merges neighbours of one role.
func (Codec) Alternate(messages [][]byte) [][]byte {
	messages = slices.Clone(messages)
	mergeRuns(nil, messages)
	return messages
}

// mergeRuns merges each run of one role into its first message, and leaves nil in
// place of the others. The view, if there is one, says which of them are ours.
func mergeRuns(view transcript.View, messages [][]byte) {
	ofModel := false // the run is the model's
	var run []int
	var before []byte // the message before the run
	read := func(i int) (content rawjson.Object, parts []rawjson.Object) {
		if view != nil && view[i].Record != nil {
			return codec.From(transcript.User), []rawjson.Object{{Raw: codec.SaidBlocks(messages[i])}}
		}
		content = rawjson.AsObject(messages[i])
		return content, partsOf(content)
	}
	merge := func() {
		if len(run) > 1 {
			first, parts := read(run[0])
			for _, i := range run[1:] {
				_, later := read(i)
				parts, messages[i] = append(parts, later...), nil
			}
			messages[run[0]] = first.WithList("parts", raws(inCallOrder(parts, before)))
		}
		before, run = messages[run[0]], run[:0]
	}
	for i, message := range messages {
		if message == nil {
			continue
		}
		model := codec.RoleName(message) == "model"
		if len(run) > 0 && model != ofModel {
			merge()
		}
		run, ofModel = append(run, i), model
	}
	if len(run) > 0 {
		merge()
	}
}

// inCallOrder puts the responses among parts first, in the order of reply's
// calls, since the provider may have only their places to pair them by.
func inCallOrder(parts []rawjson.Object, reply []byte) (ordered []rawjson.Object) {
	if !slices.ContainsFunc(parts, isResponse) {
		return parts
	}
	answered := make([]rawjson.Object, len(parts))
	for i, part := range parts {
		answered[i] = child(part, "functionResponse").Only("id", "name")
	}
	for _, part := range partsOf(rawjson.AsObject(reply)) {
		call := child(part, "functionCall")
		i := slices.IndexFunc(answered, func(response rawjson.Object) bool {
			return call.Has("name") && response.Text("name") == call.Text("name") &&
				(!call.Has("id") || !response.Has("id") || response.Text("id") == call.Text("id"))
		})
		if i >= 0 {
			ordered = append(ordered, parts[i])
			parts, answered = slices.Delete(parts, i, i+1), slices.Delete(answered, i, i+1)
		}
	}
	return append(ordered, parts...)
}

// hoistMedia moves the media in a content's responses to its end, as older models need.
func hoistMedia(raw []byte) []byte {
	content := rawjson.AsObject(raw)
	parts := partsOf(content)
	var media []rawjson.Object
	for i, part := range parts {
		if response := child(part, "functionResponse"); response.Has("parts") {
			media = append(media, partsOf(response)...)
			parts[i] = part.Set(spelled(part, "functionResponse"), response.Delete("parts").Raw)
		}
	}
	if media == nil {
		return raw
	}
	return withParts(content, append(parts, media...)).Raw
}
