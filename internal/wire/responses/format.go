package responses

import (
	"bytes"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Format is OpenAI Responses.
var Format = &codec.Format{
	Codec: Codec{codec.Common{ListKey: "input", PromptKey: "instructions", ReplyKey: "output", MaxTools: 128}},
	Name:  "responses", Vendor: "OpenAI", KeyVariable: "OPENAI_API_KEY", Framing: codec.SSE,
	Routes: []codec.Route{
		{Suffix: "/responses"},
		{Suffix: "/responses/input_tokens", Dry: true, Opaque: true},
		{Suffix: "/responses/compact", Opaque: true},
	},
	InputCounts: [][]string{{"usage", "input_tokens"}, {"usage", "total_tokens"}},
	Rules:       transcript.Rules{SplitReplies: true, TiedThinking: true}, TypedItems: true,
}

// Serves is true of the vendor's own host.
func (Codec) Serves(base *url.URL, _ string) bool { return base.Hostname() == "api.openai.com" }

// Parse counts an input that is a string as one user message.
func (c Codec) Parse(path string, body []byte) (codec.Request, error) {
	r, err := c.Common.Parse(path, body)
	if input := c.List(r.Object); rawjson.IsString(input) {
		message := codec.From(transcript.User).Set("content", input).Raw
		r.Messages, r.Sums, err = [][]byte{message}, []uint64{rawjson.Fingerprint(message)}, nil
	}
	return r, err
}

// Start asks the provider to store nothing.
func (Codec) Start(frame rawjson.Object, _ int) rawjson.Object {
	return frame.Set("store", []byte("false"))
}

// Resendable drops what points into a response that the provider did not store.
func (Codec) Resendable(items [][]byte) (kept [][]byte) {
	for _, raw := range items {
		if item := rawjson.AsObject(raw); item.Text("type") != "reasoning" || item.Has("encrypted_content") {
			kept = append(kept, item.Delete("id").Raw)
		}
	}
	return kept
}

// Chained looks for an earlier response or a conversation.
func (Codec) Chained(frame rawjson.Object) bool {
	return frame.Has("previous_response_id") || frame.Has("conversation")
}

// HeldByProvider is also true of a reference to an item, and of a reply made in the background.
func (c Codec) HeldByProvider(r *codec.Request) bool {
	return c.Chained(r.Object) || string(r.Object.Get("background")) == "true" ||
		slices.ContainsFunc(r.Messages, func(item []byte) bool { return is(item, "item_reference") })
}

// IsDirective is also true of a list of tools.
func (c Codec) IsDirective(item []byte) bool {
	return c.Common.IsDirective(item) || is(item, "additional_tools") && gjson.GetBytes(item, "role").Str == ""
}

// ToolNames also reads the lists of tools among the items.
func (c Codec) ToolNames(r *codec.Request) []string {
	names := c.Common.ToolNames(r)
	for _, item := range r.Messages {
		if is(item, "additional_tools") {
			names = codec.AppendToolNames(names, rawjson.AsObject(item).Get("tools"))
		}
	}
	return names
}

// is reports whether an item has this type. It is asked of every item of every
// request, so it parses the whole item only as a last resort.
func is(item []byte, kind string) bool {
	if rest, ok := bytes.CutPrefix(item, []byte(`{"type":"`)); ok {
		return len(rest) > len(kind) && string(rest[:len(kind)]) == kind && rest[len(kind)] == '"'
	}
	// An item that lacks the type's name can only be a bare id, which has no comma. The
	// search starts at the underscore, since a rare first byte makes it fast.
	if bytes.IndexByte(item, ',') >= 0 && !bytes.Contains(item, []byte(kind[max(0, strings.IndexByte(kind, '_')):])) {
		return false
	}
	object := rawjson.AsObject(item)
	if object.Has("id") && len(object.Members) == 1 { // a reference may leave its type out
		return kind == "item_reference"
	}
	return object.Text("type") == kind
}

// toolItem finds the directive that lists the tools of a request which has none at the top, or gives -1.
func (c Codec) toolItem(r *codec.Request) int {
	if !codec.Empty(r.Tools) {
		return -1
	}
	for i := 0; i < len(r.Messages) && c.IsDirective(r.Messages[i]); i++ {
		if is(r.Messages[i], "additional_tools") {
			return i
		}
	}
	return -1
}

// TakesTools is also true if the tools are in a directive, as Codex's code mode has them.
func (c Codec) TakesTools(r *codec.Request) bool {
	if i := c.toolItem(r); i >= 0 {
		r = &codec.Request{Object: r.Object, Tools: rawjson.AsObject(r.Messages[i]).Get("tools")}
	}
	return c.Common.TakesTools(r)
}

// AddTools defines the tools that r lacks, beside its own. Strict, the default
// here, would make every argument required.
func (c Codec) AddTools(r *codec.Request, tools []codec.Tool) bool {
	define := func(tool codec.Tool) rawjson.Object {
		return tool.Define(codec.Typed("function"), "parameters").Set("strict", []byte("false"))
	}
	r.Allow(tools, func(tool codec.Tool) rawjson.Object { return codec.Typed("function").SetText("name", tool.Name) })
	i := c.toolItem(r)
	if i < 0 {
		return r.Define(tools, define)
	}
	item := rawjson.AsObject(r.Messages[i])
	list := codec.Request{Object: item, Tools: item.Get("tools")}
	added := list.Define(tools, define)
	r.Messages = slices.Clone(r.Messages)
	r.Messages[i] = list.Object.Raw
	return added
}

// WantsJSON reads the format of the text.
func (Codec) WantsJSON(r *codec.Request) bool { return codec.IsJSONFormat(r, "text", "format") }

// FitAnswer gives an answer the type that goes with its call's.
func (Codec) FitAnswer(answer, call []byte) ([]byte, bool) {
	kind := rawjson.AsObject(call).Text("type")
	return rawjson.AsObject(answer).SetText("type", kind+"_output").Raw, kind == "function_call" || kind == "custom_tool_call"
}

// Answer gives an item for each result.
func (Codec) Answer(results []codec.Result) (items [][]byte) {
	for _, r := range results {
		item := codec.Typed("function_call_output").SetText("call_id", r.CallID).SetText("output", r.Flagged())
		if len(r.Media) > 0 {
			item = item.Set("output", codec.MediaBlocks("input_text", r.Flagged(), r.Media, mediaBlock))
		}
		items = append(items, item.Raw)
	}
	return items
}

// Reply gives a reply's items and its usage.
func (Codec) Reply(body rawjson.Object) (items [][]byte, usage transcript.Usage, ok bool) {
	items, usage = rawjson.AsArray(body.Get("output")), transcript.Usage{
		Input: codec.Usage(body, "input_tokens"), Output: codec.Usage(body, "output_tokens"),
		CacheRead:  codec.Usage(body, "input_tokens_details", "cached_tokens"),
		CacheWrite: codec.Usage(body, "input_tokens_details", "cache_write_tokens"),
	}
	if slices.ContainsFunc(items, ranByProvider) {
		usage.Reread = usage.Input // it holds what those tools found, and there is no count without that
	}
	return items, usage, body.Has("output")
}

func ranByProvider(item []byte) bool {
	kind := gjson.GetBytes(item, "type").Str
	return kind != "computer_call" && slices.Contains(hostedCalls, kind)
}
