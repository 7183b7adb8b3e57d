package anthropic

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

const (
	// The default model takes any history: it does not bind thinking to its prefix.
	defaultModel     = "claude-sonnet-4-5"
	defaultMaxTokens = "8192"

	// Newer models refuse a request that ends on the assistant.
	endNotice = "[the transcript ends here]"
	// The provider refuses an error without content.
	noOutput = "[no output]"
)

type run struct {
	role   transcript.Role
	blocks [][]byte
}

// Build moves the leading system text to the frame and merges neighbours of one role.
func (Codec) Build(frame rawjson.Object, messages []codec.Message) rawjson.Object {
	var system []string
	for ; messages[0].Role == transcript.System; messages = messages[1:] {
		for _, part := range messages[0].Parts {
			if text := codec.Plain(part.Event); !codec.Blank(text) {
				system = append(system, text)
			}
		}
	}
	keepThinking := !bindsThinking(frame.Text("model")) // what it was bound to is not what we build
	var runs []run
	serverIDs := map[string]bool{}
	for _, m := range messages {
		m = withoutLooseServerTools(m, serverIDs)
		role := transcript.User
		if m.Role == transcript.Assistant {
			role = m.Role
		}
		merge := len(runs) > 0 && runs[len(runs)-1].role == role
		if blocks := buildBlocks(m, keepThinking && !merge); merge {
			runs[len(runs)-1].blocks = append(runs[len(runs)-1].blocks, blocks...)
		} else if len(blocks) > 0 {
			runs = append(runs, run{role, blocks})
		}
	}
	if len(runs) == 0 || runs[len(runs)-1].role == transcript.Assistant {
		runs = append(runs, run{transcript.User, [][]byte{textBlock(endNotice)}})
	}
	list := make([][]byte, len(runs))
	for i, t := range runs {
		list[i] = rawjson.Object{}.SetText("role", string(t.role)).Set("content", rawjson.Array(t.blocks...)).Raw
	}
	return addSystem(frame, strings.Join(system, "\n\n")).Set("messages", rawjson.Array(list...))
}

func textBlock(text string) []byte { return codec.Typed("text").SetText("text", text).Raw }

// addSystem leaves the frame's own blocks first and whole, as clients need.
func addSystem(frame rawjson.Object, text string) rawjson.Object {
	if text == "" {
		return frame
	}
	blocks := rawjson.AsArray(frame.Get("system"))
	if own := frame.Text("system"); !codec.Blank(own) {
		blocks = append(blocks, textBlock(own))
	}
	if len(blocks) == 0 {
		return frame.SetText("system", text)
	}
	return frame.Set("system", rawjson.Array(append(blocks, textBlock(text))...))
}

func buildBlocks(m codec.Message, keepThinking bool) [][]byte {
	var blocks [][]byte
	said := 0 // a message cannot end in thinking
	for _, part := range m.Parts {
		if m.Role == transcript.System || m.Role == transcript.Assistant && isImage(part) {
			part.Native = rawjson.Object{} // only its text is valid here
		}
		if !isThinking(part) {
			if block := buildBlock(part); block != nil {
				blocks = append(blocks, block)
				said = len(blocks)
			}
		} else if keepThinking && signed(part) {
			blocks = append(blocks, codec.Reuse(part.Native.Only("type", "thinking", "signature", "data")))
		}
	}
	return blocks[:said]
}

func buildBlock(part codec.Part) []byte {
	switch part.Kind {
	case transcript.Call:
		return codec.Typed("tool_use").SetText("id", part.CallID).SetText("name", part.Tool).
			Set("input", codec.Arguments(part.Text)).Raw
	case transcript.Result:
		block := codec.Typed("tool_result").SetText("tool_use_id", part.CallID)
		failed := part.Outcome.Status == transcript.Failed || part.Outcome.Status == transcript.Denied
		if !codec.Blank(codec.Plain(part.Event)) {
			block = block.Set("content", codec.Output(part, "content", "text"))
		} else if failed {
			block = block.SetText("content", noOutput)
		}
		if failed {
			block = block.Set("is_error", []byte("true"))
		}
		return block.Raw
	}
	return codec.Content(part, "text")
}

// Complete adds a model and max_tokens. It turns manual thinking off where the
// open tool loop does not start with any, which that mode requires.
func (c Codec) Complete(body rawjson.Object) rawjson.Object {
	if manualThinking(body) && c.loopLacksThinking(body) {
		body = body.Delete("thinking")
	}
	body = codec.Default(body, "model", rawjson.Quote(defaultModel))
	return codec.Default(body, "max_tokens", []byte(defaultMaxTokens))
}

func (c Codec) loopLacksThinking(body rawjson.Object) (lacks bool) {
	for _, raw := range slices.Backward(rawjson.AsArray(body.Get("messages"))) {
		role, parts := c.Decode(rawjson.AsObject(raw))
		if role == transcript.Assistant {
			lacks = !isThinking(parts[0]) && parts[0].Native.Text("type") != "compaction"
		} else if role == transcript.User && parts[0].Kind != transcript.Result {
			break
		}
	}
	return lacks
}
