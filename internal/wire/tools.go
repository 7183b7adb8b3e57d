package wire

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Tool is a function that a model may call.
type Tool = codec.Tool

// Result answers one call.
type Result = codec.Result

// exchanger is the part of a Codec that carries a conversation on.
type exchanger interface {
	// Define gives a tool's definition.
	Define(tool Tool) []byte
	// Answer gives the messages that hold one or more results.
	Answer(results []Result) [][]byte
	// Reply reads an unstreamed reply, and reports whether body is one.
	Reply(body rawjson.Object) (messages [][]byte, usage transcript.Usage, ok bool)
	// Truncated reports whether a reply stopped before the model had finished.
	Truncated(reply rawjson.Object) bool
	// Join gives the one reply that the client sees of one or more rounds.
	Join(s *codec.Stream, rounds []rawjson.Object, notice string) rawjson.Object
	// Follow relays streams through s.
	Follow(s *codec.Stream) codec.Follower
}

// WithTools is [Request.With] for tools alone, and fills in Body.
func (r *Request) WithTools(tools ...Tool) (*Request, error) {
	return Split(r.API, r.With(r.Messages, tools...).Bytes())
}

// WithMessages gives the request with messages after its own, and fills in Body.
func (r *Request) WithMessages(messages ...[]byte) (*Request, error) {
	return Split(r.API, r.With(slices.Concat(r.Messages, messages)).Bytes())
}

// define gives the request's list of tools with those that it lacks, if it lacks any.
func (r *Request) define(tools []Tool) (list []byte, added bool) {
	if len(tools) == 0 {
		return nil, false
	}
	definitions := rawjson.AsArray(r.Tools)
	var names []string
	for _, definition := range definitions {
		names = append(names, definedName(rawjson.AsObject(definition)))
	}
	for _, tool := range tools {
		if !slices.Contains(names, tool.Name) {
			names, definitions, added = append(names, tool.Name), append(definitions, r.codec.Define(tool)), true
		}
	}
	return rawjson.Array(definitions...), added
}

func definedName(tool rawjson.Object) string {
	return cmp.Or(tool.Text("name"), rawjson.AsObject(tool.Get("function")).Text("name"), rawjson.AsObject(tool.Get("custom")).Text("name"))
}

// ToolNames names the tools that the request defines, wherever it defines them.
// A tool in a namespace has its bare name.
func (r *Request) ToolNames() []string {
	names := appendToolNames(nil, r.Tools)
	for item := range r.items("additional_tools") {
		names = appendToolNames(names, item.Get("tools"))
	}
	return names
}

func appendToolNames(names []string, list []byte) []string {
	for _, tool := range codec.Blocks(list) {
		if tool.Text("type") == "namespace" {
			names = appendToolNames(names, tool.Get("tools"))
		} else if name := definedName(tool); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// TakesTools reports whether the request has a list of tools with room for ours,
// and asks for a single choice.
func (r *Request) TakesTools() bool {
	const maxOpenAITools, room = 128, 8
	tools := len(rawjson.AsArray(r.Tools))
	choices, _ := strconv.ParseFloat(string(r.object.Get("n")), 64)
	return tools > 0 && choices <= 1 && (r.API == "anthropic" || tools+room <= maxOpenAITools)
}

// Say writes text as an assistant message in the request's format.
func (r *Request) Say(text string) []byte {
	return rawjson.Object{}.SetText("role", "assistant").SetText("content", text).Raw
}

// Answer writes the results of one reply's calls as messages in the request's format.
func (r *Request) Answer(results ...Result) [][]byte {
	if len(results) == 0 {
		return nil
	}
	return r.codec.Answer(results)
}
