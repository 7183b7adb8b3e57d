package wire

import (
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Detect names the format of a list of messages by their content. Plain text
// messages, which every format accepts, are Chat.
func Detect(messages [][]byte) (transcript.API, bool) {
	return detect(messages, "")
}

// DetectBody names the format of a request body.
func DetectBody(body []byte) (transcript.API, bool) {
	object, messages, err := rawjson.ParseList(body, "messages")
	if err != nil {
		return "", false
	}
	if object.Has("messages") {
		return detect(messages, frameHint(object))
	}
	input := object.Get("input")
	if _, ok := Detect(rawjson.AsArray(input)); ok || rawjson.IsString(input) && object.Has("model") {
		return "responses", true
	}
	return "", false
}

// detect lets the first message that a format claims decide, and else the hint.
func detect(messages [][]byte, hint transcript.API) (transcript.API, bool) {
	var plain, marked, system bool
	for _, raw := range messages {
		message := rawjson.AsObject(raw)
		for _, api := range []transcript.API{"chat", "anthropic", "responses"} {
			if (message.Has("role") || api == "responses") && codecs[api].Claims(message) {
				return api, true
			}
		}
		role := message.Text("role")
		if role == "" || message.Get("content") == nil {
			continue
		}
		system = system || !plain && codec.Role(role) == transcript.System
		plain = true
		for _, block := range codec.Blocks(message.Get("content")) {
			marked = marked || block.Has("cache_control") || block.Has("thinking")
		}
	}
	switch {
	case !plain:
		return "", false
	case system: // Anthropic never opens with a system message.
		return "chat", true
	case hint != "":
		return hint, true
	case marked:
		return "anthropic", true
	}
	return "chat", true
}

// frameHint names the format that the rest of a body points to, if any.
func frameHint(body rawjson.Object) transcript.API {
	for _, tool := range codec.Blocks(body.Get("tools")) {
		if tool.Has("function") {
			return "chat"
		}
		if tool.Has("input_schema") {
			return "anthropic"
		}
	}
	if body.Has("system") || body.Has("anthropic_version") || body.Has("stop_sequences") ||
		body.Has("max_tokens") && strings.HasPrefix(body.Text("model"), "claude") {
		return "anthropic"
	}
	return ""
}
