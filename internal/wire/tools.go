package wire

import (
	"cmp"
	"slices"

	"github.com/unelide/unelide/internal/rawjson"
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
}

// WithTools gives the request with tools after its own. A name that the request
// already defines keeps its definition.
func (r *Request) WithTools(tools ...Tool) (*Request, error) {
	list := rawjson.AsArray(r.Tools)
	own := len(list)
	for _, tool := range tools {
		if !slices.ContainsFunc(list, func(raw []byte) bool { return definedName(raw) == tool.Name }) {
			list = append(list, r.codec.Define(tool))
		}
	}
	if len(list) == own {
		return r, nil
	}
	return Split(r.API, r.object.Set("tools", rawjson.Array(list...)).Raw)
}

func definedName(definition []byte) string {
	tool := rawjson.AsObject(definition)
	return cmp.Or(tool.Text("name"), rawjson.AsObject(tool.Get("function")).Text("name"))
}

// WithMessages gives the request with messages after its own.
func (r *Request) WithMessages(messages ...[]byte) (*Request, error) {
	return Split(r.API, r.with(slices.Concat(r.Messages, messages)))
}

// Answer writes the results of one reply's calls as messages in the request's format.
func (r *Request) Answer(results ...Result) [][]byte {
	if len(results) == 0 {
		return nil
	}
	return r.codec.Answer(results)
}
