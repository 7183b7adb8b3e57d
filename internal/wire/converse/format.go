// Package converse reads and writes Amazon Bedrock's Converse format. A block is
// an object with one member, which says its kind, and a cache mark is a block too.
package converse

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/anthropic"
	"github.com/unelide/unelide/internal/wire/bedrock"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Format is Bedrock Converse.
var Format = &codec.Format{
	Codec: Codec{codec.Common{ListKey: "messages", ReplyKey: "stopReason"}},
	Name:  "converse", Vendor: "Amazon", KeyVariable: "AWS_BEARER_TOKEN_BEDROCK", Framing: bedrock.Events,
	Routes:            []codec.Route{{Suffix: "/converse"}, {Suffix: "/converse-stream"}},
	Endpoint:          endpoint,
	Rules:             transcript.Rules{AlternatingRoles: true, SystemNeedsReply: true, FlagsErrors: true},
	InputCounts:       [][]string{{"usage", "inputTokens"}, {"usage", "totalTokens"}},
	StrictestThinking: transcript.BoundThinking,
}

func endpoint(base, model string) string {
	if strings.HasSuffix(base, "/converse") {
		return base
	}
	return base + "/model/" + model + "/converse"
}

// Codec is the Converse format.
type Codec struct{ codec.Common }

// modelFields holds the settings that Bedrock hands to the model as they are.
const modelFields = "additionalModelRequestFields"

// Parse finds the model and the streaming flag in the path. A saved request may have the model in its body.
func (c Codec) Parse(path string, body []byte) (codec.Request, error) {
	r, err := c.Common.Parse(path, body)
	r.Model, r.Streamed = bedrock.Read(path)
	r.Model = cmp.Or(r.Model, r.Object.Text("modelId"))
	r.Prompt = whole(transcript.Message, r.Object.Get("system")).Text
	r.Tools = codec.Peek(r.Object.Get("toolConfig"), "tools")
	return r, err
}

// SetModel names the model in the path, and in a body that has it.
func (Codec) SetModel(r *codec.Request, model string) {
	r.Path = bedrock.WithModel(r.Path, model)
	if r.Object.Has("modelId") {
		r.Object = r.Object.SetText("modelId", model)
	}
}

// Start allows twice the answer, because the provider counts in other tokens than we do.
func (Codec) Start(frame rawjson.Object, answerTokens int) rawjson.Object {
	if answerTokens == 0 {
		return frame
	}
	return frame.Set("inferenceConfig", one("maxTokens", codec.Number(2*answerTokens)))
}

// one writes an object with one member.
func one(key string, value []byte) []byte { return rawjson.Object{}.Set(key, value).Raw }

// ToolNames reads the specifications, and the provider's own tools.
func (Codec) ToolNames(r *codec.Request) (names []string) {
	for _, tool := range rawjson.AsArray(r.Tools) {
		for _, kind := range []string{"toolSpec", "systemTool"} {
			if name := codec.Peek(tool, kind, "name"); name != nil {
				names = append(names, rawjson.Unquote(name))
			}
		}
	}
	return names
}

// AddTools defines the tools that r lacks.
func (c Codec) AddTools(r *codec.Request, tools []codec.Tool) (added bool) {
	names, definitions := c.ToolNames(r), rawjson.AsArray(r.Tools)
	for _, tool := range tools {
		if !slices.Contains(names, tool.Name) {
			tool.Schema = one("json", tool.Schema)
			names, added = append(names, tool.Name), true
			definitions = append(definitions, one("toolSpec", tool.Define(rawjson.Object{}, "inputSchema").Raw))
		}
	}
	if added {
		r.Tools = rawjson.Array(definitions...)
		r.Object = r.Object.Set("toolConfig", rawjson.AsObject(r.Object.Get("toolConfig")).Set("tools", r.Tools).Raw)
	}
	return added
}

// ToolChoice reads the choice in the tools' configuration.
func (Codec) ToolChoice(r *codec.Request) codec.ToolChoice {
	choice := rawjson.AsObject(codec.Peek(r.Object.Get("toolConfig"), "toolChoice"))
	if choice.Has("tool") {
		return codec.ToolChoice{Required: true, Limited: true, Names: []string{rawjson.AsObject(choice.Get("tool")).Text("name")}}
	}
	return codec.ToolChoice{Required: choice.Has("any")}
}

// asMessages gives the settings that one of Anthropic's models would see.
func asMessages(r *codec.Request) *codec.Request {
	return &codec.Request{Model: r.Model, Object: rawjson.AsObject(r.Object.Get(modelFields))}
}

// WantsJSON looks for Bedrock's output format, and for the model's own.
func (Codec) WantsJSON(r *codec.Request) bool {
	return codec.IsJSONFormat(r, "outputConfig", "textFormat") || anthropic.Format.WantsJSON(asMessages(r))
}

// ThinkingRule is Anthropic's, whose models alone on Bedrock have one.
func (Codec) ThinkingRule(r *codec.Request) transcript.ThinkingRule {
	return anthropic.Format.ThinkingRule(asMessages(r))
}

const defaultCacheLifetime = 5 * time.Minute

// CacheLifetime goes by the marks in the history, or else by those on the prompt and tools.
func (Codec) CacheLifetime(r *codec.Request) time.Duration {
	var history time.Duration
	for _, message := range r.Messages {
		if codec.MayHoldMark(message) {
			history = max(history, markLifetime(codec.Peek(message, "content")))
		}
	}
	return cmp.Or(history, max(markLifetime(r.Object.Get("system")), markLifetime(r.Tools)), defaultCacheLifetime)
}

// markLifetime gives 0 for a list without marks.
func markLifetime(list []byte) (longest time.Duration) {
	for _, block := range codec.Blocks(list) {
		if codec.IsCachePoint(block) {
			stated, _ := time.ParseDuration(rawjson.Unquote(codec.Peek(block.Raw, "cachePoint", "ttl")))
			longest = max(longest, stated, defaultCacheLifetime)
		}
	}
	return longest
}

// IsDirective is never true, since the prompt is outside the list.
func (Codec) IsDirective([]byte) bool { return false }

// Answer gives one message, since all of a reply's results must share one. It has
// no status, which most models refuse.
func (Codec) Answer(results []codec.Result) [][]byte {
	blocks := make([][]byte, len(results))
	for i, r := range results {
		content := [][]byte{textBlock(r.Flagged())}
		for j, m := range r.Media {
			content = append(content, mediaBlock(m, r.CallID, j))
		}
		blocks[i] = resultBlock(r.CallID, content...)
	}
	return [][]byte{message(transcript.User, blocks...)}
}

func replyBlocks(reply rawjson.Object) [][]byte {
	return rawjson.AsArray(codec.Peek(reply.Get("output"), "message", "content"))
}

// Reply gives a reply's message, unless it is empty, and its usage.
func (Codec) Reply(body rawjson.Object) (messages [][]byte, usage transcript.Usage, ok bool) {
	usage = transcript.Usage{
		CacheRead: codec.Usage(body, "cacheReadInputTokens"), CacheWrite: codec.Usage(body, "cacheWriteInputTokens"),
		Output: codec.Usage(body, "outputTokens"),
	}
	usage.Input = codec.Usage(body, "inputTokens") + usage.CacheRead + usage.CacheWrite
	// The provider sends blank text, but does not take it back.
	if blocks := slices.DeleteFunc(replyBlocks(body), isBlankText); len(blocks) > 0 {
		messages = [][]byte{message(transcript.Assistant, blocks...)}
	}
	return messages, usage, rawjson.AsObject(body.Get("output")).Has("message")
}

// Truncated reports whether a reply ran out of tokens, was filtered, or could not be read.
func (Codec) Truncated(reply rawjson.Object) bool {
	return !slices.Contains([]string{"", "end_turn", "tool_use", "stop_sequence"}, reply.Text("stopReason"))
}
