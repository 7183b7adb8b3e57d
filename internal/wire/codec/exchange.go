package codec

import (
	"encoding/json"

	"github.com/unelide/unelide/internal/text/rawjson"
)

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
	Failed       bool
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
