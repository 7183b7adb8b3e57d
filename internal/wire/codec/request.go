package codec

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
)

// Request is a body cut into its parts, which share its bytes.
type Request struct {
	Path     string         // of its URL, if it came with one
	Object   rawjson.Object // the whole body, though its list may have been emptied
	Model    string
	Streamed bool   // it asks for a streamed reply
	Prompt   string // the text of the top-level system prompt or instructions
	Tools    []byte // the tool definitions as they came, or nil
	Messages [][]byte
	Sums     []uint64 // each message's rawjson.Fingerprint, if they are as they came

	// Unmarked spares a splice its search for cache marks. Set it only if
	// [MayHoldMark] is false of every message.
	Unmarked bool

	// Replays says that Messages hold hidden turns, which the client does not know of.
	Replays bool
}

// Define adds to the body's "tools" those that it lacks, and reports whether it lacked any.
func (r *Request) Define(tools []Tool, define func(Tool) rawjson.Object) (added bool) {
	definitions := rawjson.AsArray(r.Tools)
	var names []string
	for _, definition := range definitions {
		names = append(names, definedName(rawjson.AsObject(definition)))
	}
	for _, tool := range tools {
		if !slices.Contains(names, tool.Name) {
			names, definitions, added = append(names, tool.Name), append(definitions, define(tool).Raw), true
		}
	}
	if added {
		r.Tools = rawjson.Array(definitions...)
		r.Object = r.Object.Set("tools", r.Tools)
	}
	return added
}

func definedName(tool rawjson.Object) string {
	return cmp.Or(tool.Text("name"), rawjson.AsObject(tool.Get("function")).Text("name"), rawjson.AsObject(tool.Get("custom")).Text("name"))
}

// AppendToolNames adds the names in a list of tools. One in a namespace has its bare name.
func AppendToolNames(names []string, list []byte) []string {
	for _, tool := range Blocks(list) {
		if tool.Text("type") == "namespace" {
			names = AppendToolNames(names, tool.Get("tools"))
		} else if name := definedName(tool); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// Tool is a function that a model may call.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// Define adds the tool's name, description and schema to object.
func (t Tool) Define(object rawjson.Object, schemaKey string) rawjson.Object {
	return object.SetText("name", t.Name).SetText("description", t.Description).Set(schemaKey, t.Schema)
}

// Result answers one call.
type Result struct {
	CallID, Text string
	Tool         string // the call's
	Failed       bool
	Media        []transcript.Media // to follow Text, as blocks of their own
}

// Flagged gives the text for a format that has no error flag.
func (r Result) Flagged() string {
	if r.Failed {
		return "error: " + r.Text
	}
	return r.Text
}

// Usage gives the count at a path of keys under a reply's usage, or 0.
func Usage(reply rawjson.Object, path ...string) int {
	value := reply.Get("usage")
	for _, key := range path {
		value = rawjson.AsObject(value).Get(key)
	}
	n, _ := rawjson.Int(value)
	return max(0, n)
}
