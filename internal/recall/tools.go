package recall

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/text/textutil"
)

// Tool is one of the model's tools. Its words cost tokens on every request.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// The names of the tools that every mode has.
const (
	SearchTool = "history_search"
	ReadTool   = "history_read"
)

// Tools gives the definitions that every way in offers to a model.
func Tools() []Tool {
	return []Tool{{
		SearchTool, "Search earlier messages, tool calls and results, omitted ones too. Use it before running a command again; read a file directly. Gives refs.",
		json.RawMessage(`{"type":"object","properties":{` +
			`"query":{"type":"string","description":"Words, part of a name, or a \"phrase\""},` +
			`"role":{"type":"string","enum":["user","assistant","tool","system"]},"tool":{"type":"string"},` +
			`"outcome":{"type":"string","enum":["ok","failed","denied","unknown"]},"cursor":{"type":"string"}},` +
			`"required":["query"],"additionalProperties":false}`),
	}, {
		ReadTool, "Read an earlier message, or a tool call with its result, by its ref (r-…), a page at a time, with its images and documents.",
		json.RawMessage(`{"type":"object","properties":{"ref":{"type":"string"},` +
			`"lines":{"type":"string","description":"A:B, from 1"},` +
			`"pattern":{"type":"string","description":"Only lines that match this regexp"},"cursor":{"type":"string"}},` +
			`"required":["ref"],"additionalProperties":false}`),
	}}
}

// Call runs one of Tools, whose name may have an MCP client's prefix. The text
// of an error is fit to show the model.
func (r Reader) Call(ctx context.Context, name string, arguments []byte) (text string, err error) {
	if r.Earlier != nil && clients.Is(name, Evidence.Name) {
		if err := Evidence.decode(arguments, &struct{}{}); err != nil {
			return "", err
		}
		return r.Earlier.Answer(ctx, arguments)
	}
	switch tool := toolNamed(name, r.Notes != nil); tool.Name {
	case notes.WriteTool, notes.ReadTool, notes.ResetTool:
		return r.callNotes(ctx, tool, arguments)
	case SearchTool:
		var req SearchRequest
		if err := tool.decode(arguments, &req); err != nil {
			return "", err
		}
		return r.searchForModel(ctx, req)
	case ReadTool:
		var req ReadRequest
		if err := tool.decode(arguments, &req); err != nil {
			return "", err
		}
		page, err := r.readAnywhere(ctx, req)
		if err != nil {
			return "", err
		}
		return page.ForModel(), nil
	}
	return "", fmt.Errorf("%w tool %q: use %s or %s", ErrInvalid, textutil.Clip(name, 80), SearchTool, ReadTool)
}

func toolNamed(name string, withNotes bool) Tool {
	for _, tool := range ToolsFor(withNotes) {
		if clients.Is(name, tool.Name) {
			return tool
		}
	}
	return Tool{}
}

// decode takes only what the schema names, though the request may hold more.
func (t Tool) decode(arguments []byte, request any) error {
	arguments = bytes.TrimSpace(arguments)
	if len(arguments) == 0 {
		arguments = []byte("{}")
	}
	given, err := rawjson.ParseObject(arguments)
	if err != nil {
		return fmt.Errorf("%w arguments for %s: %w", ErrInvalid, t.Name, err)
	}
	schema := rawjson.AsObject(t.Schema)
	var known []string
	for _, m := range rawjson.AsObject(schema.Get("properties")).Members {
		known = append(known, m.Key)
	}
	for _, m := range given.Members {
		if !slices.Contains(known, m.Key) {
			return fmt.Errorf("%w argument %q: %s takes %s", ErrInvalid, textutil.Clip(m.Key, 40), t.Name, strings.Join(known, ", "))
		}
		kind := rawjson.AsObject(rawjson.AsObject(schema.Get("properties")).Get(m.Key)).Text("type")
		isBool := string(m.Value) == "true" || string(m.Value) == "false"
		if !rawjson.IsNull(m.Value) && (kind == "boolean" && !isBool || kind == "string" && !rawjson.IsString(m.Value)) {
			return fmt.Errorf("%w argument %q: it must be a %s", ErrInvalid, m.Key, kind)
		}
	}
	for _, required := range rawjson.AsArray(schema.Get("required")) {
		if !given.Has(rawjson.Unquote(required)) {
			return fmt.Errorf("%w arguments: %s needs %s", ErrInvalid, t.Name, required)
		}
	}
	return json.Unmarshal(arguments, request)
}
