package wire

import (
	"bytes"
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Loaded gives the frame and the directives as the model reads them. A deferred
// tool is no part of the prompt until a message refers to it.
func (r *Request) Loaded() (frame []byte, directives [][]byte) {
	var references [][]byte
	if bytes.Contains(r.Tools, []byte(deferKey)) {
		references = slices.DeleteFunc(slices.Clone(r.Messages), func(message []byte) bool {
			return !bytes.Contains(message, []byte(`_reference"`))
		})
	}
	for _, message := range r.Messages[:r.Directives()] {
		directives = append(directives, withoutDeferred(message, nil))
	}
	return withoutDeferred(r.Frame(), references), directives
}

const deferKey = "defer_loading"

// withoutDeferred takes out of holder's tools, and those of its namespaces, the
// deferred ones that no message in references names.
func withoutDeferred(holder []byte, references [][]byte) []byte {
	if !bytes.Contains(holder, []byte(deferKey)) {
		return holder
	}
	object := rawjson.AsObject(holder)
	if !object.Has("tools") {
		return holder
	}
	var kept [][]byte
	for _, tool := range codec.Blocks(object.Get("tools")) {
		named := func(message []byte) bool { return tool.Has("name") && bytes.Contains(message, tool.Get("name")) }
		if tool.Raw != nil && (string(tool.Get(deferKey)) != "true" || slices.ContainsFunc(references, named)) {
			kept = append(kept, withoutDeferred(tool.Raw, references))
		}
	}
	return object.Set("tools", rawjson.Array(kept...)).Raw
}
