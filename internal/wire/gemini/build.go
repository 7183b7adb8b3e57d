package gemini

import (
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// The provider refuses a request that ends on the model.
const endNotice = "[the transcript ends here]"

// ValidID takes any id, since a built history has none but the provider's own.
func (Codec) ValidID(id string) bool { return id != "" }

// Sound wants the user at both ends, each call's content after the user's, and all
// its responses in the next.
func (Codec) Sound(_ rawjson.Object, messages []codec.Message) bool {
	calls := 0
	for i, m := range messages {
		if count(m, transcript.Result) != calls || slices.ContainsFunc(m.Parts, unsound) || len(m.Raw.Only("role", "parts").Members) != len(m.Raw.Members) {
			return false
		}
		calls = count(m, transcript.Call)
		if m.Role == transcript.Assistant && (i == 0 || i == len(messages)-1 || calls > 0 && messages[i-1].Role == m.Role) {
			return false
		}
	}
	return true
}

func count(m codec.Message, kind transcript.Kind) (n int) {
	for _, part := range m.Parts {
		if part.Kind == kind {
			n++
		}
	}
	return n
}

// unsound is true of a part that is missing, or whose inline data a scrub has damaged.
func unsound(part codec.Part) bool {
	return len(part.Native.Members) == 0 || has(part.Native, "inlineData") && codec.MediaIn(part.Native.Raw) == nil
}

// Build moves the leading system text to the frame and merges neighbours of one role.
func (Codec) Build(frame rawjson.Object, messages []codec.Message) rawjson.Object {
	request := unwrap(frame)
	for ; messages[0].Role == transcript.System; messages = messages[1:] {
		request = addInstruction(request, messages[0])
	}
	var list [][]byte
	var run, calls []rawjson.Object
	speaker := transcript.User
	turnTo := func(role transcript.Role) {
		if role != speaker {
			signFirstCall(run)
			list, run, speaker = append(list, content(speaker, run...)), nil, role
		}
	}
	for _, m := range messages {
		parts := buildParts(m, calls, speaker == transcript.Assistant)
		if len(parts) == 0 {
			continue
		}
		if m.Role == transcript.Assistant {
			turnTo(transcript.Assistant)
			calls = slices.DeleteFunc(slices.Clone(parts), func(part rawjson.Object) bool { return !isCall(part) })
		} else {
			turnTo(transcript.User)
		}
		run = append(run, parts...)
	}
	if speaker == transcript.Assistant {
		turnTo(transcript.User)
		run = append(run, textPart(endNotice))
	}
	return rewrap(frame, request.Set("contents", rawjson.Array(append(list, content(speaker, run...))...)))
}

// addInstruction leaves the request's own instruction first and whole.
func addInstruction(request rawjson.Object, m codec.Message) rawjson.Object {
	key := spelled(request, "systemInstruction")
	own := rawjson.AsObject(request.Get(key))
	parts := partsOf(own)
	if text := request.Text(key); text != "" {
		parts = append(parts, textPart(text))
	}
	for _, part := range m.Parts {
		if text := codec.Plain(part.Event); !codec.Blank(text) {
			parts = append(parts, textPart(text))
		}
	}
	return request.Set(key, withParts(own, parts).Raw)
}

// buildParts writes a message. If it holds results, they answer calls, in order.
// The model's texts are read as one, so a later one opens with a break.
func buildParts(m codec.Message, calls []rawjson.Object, afterModel bool) (parts []rawjson.Object) {
	for i, part := range m.Parts {
		switch text := codec.Plain(part.Event); {
		case part.Kind == transcript.Result:
			parts = append(parts, buildResponse(part, child(calls[i], "functionCall")))
		case !unsound(part) && (!codec.Blank(text) || part.Kind != transcript.Message || isSigned(part.Native)):
			parts = append(parts, rawjson.AsObject(rawjson.ValidUnicode(part.Native.Raw)))
		case part.Kind == transcript.Call:
			parts = append(parts, callPart("", part.Tool, part.Text))
		case part.Kind != transcript.Thinking && !codec.Blank(text):
			if m.Role == transcript.Assistant && (len(parts) == 0 && afterModel || len(parts) > 0 && parts[len(parts)-1].Has("text")) {
				text = "\n\n" + text
			}
			parts = append(parts, textPart(text))
		}
	}
	return parts
}

func buildResponse(result codec.Part, call rawjson.Object) rawjson.Object {
	response := function(call.Text("id"), call.Text("name"))
	native := child(result.Native, "functionResponse")
	if !native.Has("response") {
		return responsePart(withOutput(response, codec.Plain(result.Event), isFailure(result.Event)))
	}
	return responsePart(codec.Overlay(response, rawjson.ValidUnicode(native.Only("response", "parts").Raw)))
}

// Complete adds nothing, since a request needs only its contents.
func (Codec) Complete(body rawjson.Object) rawjson.Object { return body }
