package chat

import (
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Alternate merges each run of user messages into one, for templates that demand
// alternating roles. Mistral's also wants a reply before one that follows a result.
func (c Codec) Alternate(all [][]byte) (messages [][]byte) {
	var run []rawjson.Object
	previous := ""
	for _, raw := range all {
		message := rawjson.AsObject(raw)
		role := message.Text("role")
		if role == "user" && previous == "tool" {
			messages = append(messages, c.Say(transcript.Assistant, codec.Bridge))
		}
		if role == "user" {
			run = append(run, message)
		} else {
			messages, run = append(messages, mergeUsers(run), raw), nil
		}
		previous = role
	}
	return append(messages, mergeUsers(run))
}

// mergeUsers keeps plain text plain, since some templates take nothing else.
func mergeUsers(run []rawjson.Object) []byte {
	switch len(run) {
	case 0:
		return nil
	case 1:
		return run[0].Raw
	}
	var texts []string
	var blocks [][]byte
	for _, message := range run {
		content := message.Get("content")
		if rawjson.IsString(content) {
			texts = append(texts, string(content[1:len(content)-1]))
			content = rawjson.Array(codec.Typed("text").Set("text", content).Raw)
		}
		blocks = append(blocks, rawjson.AsArray(content)...)
	}
	content := rawjson.Array(blocks...)
	if len(texts) == len(run) {
		content = []byte(`"` + strings.Join(texts, `\n\n`) + `"`)
	}
	return run[len(run)-1].Set("content", content).Raw
}
