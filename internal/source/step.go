package source

import (
	"bytes"
	"encoding/json"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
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

// compactJSON gives a value without its layout, which the model never saw.
func compactJSON(value []byte) []byte {
	var b bytes.Buffer
	if json.Compact(&b, value) != nil {
		return value
	}
	return b.Bytes()
}
