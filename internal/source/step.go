package source

import (
	"bytes"
	"encoding/json"

	"github.com/unelide/unelide/internal/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// step collects the events of one reply.
type step []transcript.Event

func (s *step) text(kind transcript.Kind, text string) { *s = appendText(*s, kind, text) }

func (s *step) call(tool, id string, arguments []byte) {
	*s = append(*s, callEvent(id, tool, compactJSON(arguments)))
}

// command adds a shell command that the model wrote as text.
func (s *step) command(command string) {
	s.call("bash", "", rawjson.Object{}.SetText("command", command).Raw)
}

// toolCalls adds the calls of a message in the Chat form.
func (s *step) toolCalls(message object) {
	for _, call := range message.objects("tool_calls") {
		function := call.object("function")
		s.call(function.text("name"), call.text("id"), function.get("arguments"))
	}
}

// calls gives the ids of the step's calls.
func (s step) calls() (ids []string) {
	for i := range s {
		if s[i].Kind == transcript.Call {
			ids = append(ids, s[i].CallID)
		}
	}
	return ids
}

// sayContent adds a message whose content is a string or a list of blocks.
func (d *draft) sayContent(rec record, role transcript.Role, origin transcript.Origin, content []byte) {
	message := codec.Whole(transcript.Message, content)
	message.Origin = origin
	d.say(rec, newEntry(role, message))
}

// sayResult adds a result, and gives it for the caller to complete.
func (d *draft) sayResult(rec record, callID string, content []byte) *transcript.Event {
	result := codec.Whole(transcript.Result, content)
	result.CallID = callID
	return &d.say(rec, newEntry(transcript.Tool, result)).Events[0]
}

// embedded reads an object that may be written as a string of JSON.
func (o object) embedded(key string) object {
	parsed, _ := rawjson.ParseObject([]byte(codec.TextOrJSON(o.get(key))))
	return parsed.Members
}

// compactJSON gives a value without its layout, which the model never saw.
func compactJSON(value []byte) []byte {
	var b bytes.Buffer
	if json.Compact(&b, value) != nil {
		return value
	}
	return b.Bytes()
}
