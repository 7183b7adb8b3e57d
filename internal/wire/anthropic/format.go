package anthropic

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Format is Anthropic Messages.
var Format = &codec.Format{
	Codec: Codec{codec.Common{ListKey: "messages", PromptKey: "system"}},
	Name:  "anthropic", Vendor: "Anthropic", KeyVariable: "ANTHROPIC_API_KEY", Framing: codec.SSE,
	Routes:            []codec.Route{{Suffix: "/messages"}, {Suffix: "/messages/count_tokens", Dry: true, Opaque: true}},
	Rules:             transcript.Rules{SystemNeedsReply: true, CompactionHidesPast: true, FlagsErrors: true},
	InputCounts:       [][]string{{"usage", "input_tokens"}},
	StrictestThinking: transcript.BoundThinking,
}

// Serves goes by the vendor's name in the URL, or the model's.
func (Codec) Serves(base *url.URL, model string) bool {
	return strings.Contains(base.Host+base.Path, "anthropic") || strings.HasPrefix(model, "claude")
}

// Authorize sets the key and the API's version.
func (Codec) Authorize(header http.Header, key string) {
	header.Set("Anthropic-Version", "2023-06-01")
	if key != "" {
		header.Set("X-Api-Key", key)
	}
}

// Start allows twice the answer, because the provider counts in other tokens than we do.
func (Codec) Start(frame rawjson.Object, answerTokens int) rawjson.Object {
	if answerTokens == 0 {
		return frame
	}
	return frame.Set("max_tokens", codec.Number(2*answerTokens))
}

// ThinkingRule goes by the model, and then by whether thinking has a fixed budget.
func (Codec) ThinkingRule(r *codec.Request) transcript.ThinkingRule {
	switch {
	case bindsThinking(r.Model):
		return transcript.BoundThinking
	case manualThinking(r.Object):
		return transcript.LeadingThinking
	}
	return transcript.FreeThinking
}

func manualThinking(body rawjson.Object) bool {
	return rawjson.AsObject(body.Get("thinking")).Text("type") == "enabled"
}

// Chained looks for a thread, whose messages the provider keeps.
func (Codec) Chained(frame rawjson.Object) bool { return frame.Has("thread") }

// HeldByProvider is true from a thread's first request, since later ones add to what that one held.
func (c Codec) HeldByProvider(r *codec.Request) bool { return c.Chained(r.Object) }

// WantsJSON looks for the output format in both places where it may be given.
func (Codec) WantsJSON(r *codec.Request) bool {
	return codec.IsJSONFormat(r, "output_config", "format") || codec.IsJSONFormat(r, "output_format")
}

// IsDirective is never true, since the prompt is outside the list.
func (Codec) IsDirective([]byte) bool { return false }

// IsReply goes by the type, which a message in a request lacks.
func (Codec) IsReply(value rawjson.Object) bool {
	return value.Text("type") == "message" && value.Text("role") == "assistant"
}

// AddTools defines the tools that r lacks.
func (Codec) AddTools(r *codec.Request, tools []codec.Tool) bool {
	return r.Define(tools, func(tool codec.Tool) rawjson.Object {
		return tool.Define(rawjson.Object{}, "input_schema")
	})
}

// Answer gives one message, since all of a reply's results must share one.
func (Codec) Answer(results []codec.Result) [][]byte {
	blocks := make([][]byte, len(results))
	for i, r := range results {
		block := codec.Typed("tool_result").SetText("tool_use_id", r.CallID).SetText("content", r.Text)
		if len(r.Media) > 0 {
			block = block.Set("content", codec.MediaBlocks("text", r.Text, r.Media, mediaBlock))
		}
		if r.Failed {
			block = block.Set("is_error", []byte("true"))
		}
		blocks[i] = block.Raw
	}
	return [][]byte{rawjson.Object{}.SetText("role", "user").Set("content", rawjson.Array(blocks...)).Raw}
}

// Reply gives a reply's message, unless it is empty, and its usage.
func (Codec) Reply(body rawjson.Object) (messages [][]byte, usage transcript.Usage, ok bool) {
	usage = transcript.Usage{
		CacheRead: codec.Usage(body, "cache_read_input_tokens"), CacheWrite: codec.Usage(body, "cache_creation_input_tokens"),
		Output: codec.Usage(body, "output_tokens"),
	}
	usage.Input = codec.Usage(body, "input_tokens") + usage.CacheRead + usage.CacheWrite
	usage.Reread = reread(body, usage.Input)
	// The provider sends blank text, but does not take it back.
	blocks := slices.DeleteFunc(rawjson.AsArray(body.Get("content")), func(raw []byte) bool {
		block := rawjson.AsObject(raw)
		return codec.IsText(block) && codec.Blank(block.Text("text"))
	})
	if len(blocks) > 0 {
		messages = [][]byte{rawjson.Object{}.SetText("role", "assistant").Set("content", rawjson.Array(blocks...)).Raw}
	}
	return messages, usage, body.Has("content")
}
