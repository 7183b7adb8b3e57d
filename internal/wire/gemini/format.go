// Package gemini reads and writes Google's generateContent format, as the Gemini
// API and Vertex AI speak it, and as Code Assist does inside an envelope.
//
// A call need not have an id, and a response need not repeat one. Where there is
// none, the tool's name stands for it, and such calls are answered in their order.
package gemini

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

const (
	generate       = ":generateContent"
	streamGenerate = ":streamGenerateContent"

	maxDeclarations = 512
)

// Format is Gemini's generateContent.
var Format = &codec.Format{
	Codec: Codec{codec.Common{ListKey: "contents"}},
	Name:  "gemini", Vendor: "Google", KeyVariable: "GEMINI_API_KEY", Framing: framing,
	Routes: []codec.Route{
		{Suffix: generate},
		{Suffix: streamGenerate, Query: "alt=sse"}, // without it, the stream is one JSON array
		{Suffix: ":countTokens", Dry: true, Opaque: true},
	},
	Endpoint:    endpoint,
	Rules:       transcript.Rules{SplitReplies: true, AlternatingRoles: true},
	InputCounts: [][]string{{"usageMetadata", "promptTokenCount"}, {"response", "usageMetadata", "promptTokenCount"}},
	OwnRoles:    true, LooseIDs: true,
}

// Codec is the generateContent format.
type Codec struct{ codec.Common }

// spelled gives a key as object writes it. The API takes each in camel or snake case.
func spelled(object rawjson.Object, camel string) string {
	for _, m := range object.Members {
		if strings.Contains(m.Key, "_") && strings.EqualFold(strings.ReplaceAll(m.Key, "_", ""), camel) {
			return m.Key
		}
	}
	return camel
}

func get(object rawjson.Object, key string) []byte { return object.Get(spelled(object, key)) }

func has(object rawjson.Object, key string) bool { return !rawjson.IsNull(get(object, key)) }

func child(object rawjson.Object, key string) rawjson.Object {
	return rawjson.AsObject(get(object, key))
}

// envelopeKey names the member that holds the real request or reply, or gives "".
func envelopeKey(body rawjson.Object) string {
	for _, key := range []string{"request", "response", "generateContentRequest"} {
		if has(body, key) {
			return spelled(body, key)
		}
	}
	return ""
}

// unwrap gives a request or reply without any envelope.
func unwrap(body rawjson.Object) rawjson.Object {
	if key := envelopeKey(body); key != "" {
		return rawjson.AsObject(body.Get(key))
	}
	return body
}

// rewrap puts inner in the place of what [unwrap] gave.
func rewrap(body, inner rawjson.Object) rawjson.Object {
	if key := envelopeKey(body); key != "" {
		return body.Set(key, inner.Raw)
	}
	return inner
}

// Parse finds the streaming flag in the path, and the model there or in the body.
func (c Codec) Parse(path string, body []byte) (codec.Request, error) {
	r, err := c.Common.Parse(path, body)
	outer, inner := r.Object, r.Object
	if key := envelopeKey(outer); key != "" {
		r, err = c.Common.Parse(path, outer.Get(key))
		inner, r.Object = r.Object, outer
	}
	_, model, _ := cutModel(path)
	r.Model = strings.TrimPrefix(cmp.Or(model, outer.Text("model"), r.Model), "models/")
	r.Streamed = strings.HasSuffix(path, streamGenerate)
	r.Prompt = instruction(get(inner, "systemInstruction"))
	return r, err
}

// cutModel cuts a path around its model's name, which is "" if it holds none.
func cutModel(path string) (before, model, after string) {
	start, end := strings.LastIndex(path, "/models/")+len("/models/"), strings.LastIndex(path, ":")
	if start < len("/models/") || end < start {
		return path, "", ""
	}
	return path[:start], path[start:end], path[end:]
}

func instruction(content []byte) string {
	if rawjson.IsString(content) {
		return rawjson.Unquote(content)
	}
	var texts []string
	for _, part := range partsOf(rawjson.AsObject(content)) {
		texts = append(texts, part.Text("text"))
	}
	return strings.Join(texts, "\n")
}

// List looks inside any envelope.
func (Codec) List(body rawjson.Object) []byte { return unwrap(body).Get("contents") }

// WithList sets the list inside any envelope.
func (Codec) WithList(frame rawjson.Object, messages [][]byte) []byte {
	return rewrap(frame, rawjson.Object{Raw: unwrap(frame).WithList("contents", messages)}).Raw
}

// SetModel names the model in the path, or for Code Assist in the envelope. A
// saved body of any other kind has no place for it.
func (Codec) SetModel(r *codec.Request, model string) {
	switch before, old, after := cutModel(r.Path); {
	case old != "":
		r.Path = before + model + after
	case r.Object.Has("request") || strings.Contains(r.Path, "/v1internal:"):
		r.Object = codec.Default(r.Object.SetText("model", model), "request", []byte("{}"))
	}
}

func endpoint(base, model string) string {
	base, _, _ = cutModel(base)
	base = strings.TrimSuffix(base, "/models/")
	if !strings.Contains(base, "/v1") {
		base += "/v1beta"
	}
	return base + "/models/" + strings.TrimPrefix(model, "models/") + generate
}

// Serves goes by Google's host, apart from its copy of Chat Completions.
func (Codec) Serves(base *url.URL, _ string) bool {
	return base.Hostname() == "generativelanguage.googleapis.com" && !strings.Contains(base.Path, "/openai")
}

// Authorize sends an API key.
func (Codec) Authorize(header http.Header, key string) {
	if key != "" {
		header.Set("X-Goog-Api-Key", key)
	}
}

// HeldByProvider looks for cached content, which holds the start of the history.
func (Codec) HeldByProvider(r *codec.Request) bool { return has(unwrap(r.Object), "cachedContent") }

// toolsOf reads a request's tools, of which a lone one may stand without a list.
func toolsOf(r *codec.Request) []rawjson.Object { return listed(r.Tools) }

// ToolNames names the declared functions.
func (Codec) ToolNames(r *codec.Request) (names []string) {
	for _, tool := range toolsOf(r) {
		for _, declaration := range listed(get(tool, "functionDeclarations")) {
			names = append(names, declaration.Text("name"))
		}
	}
	return names
}

// TakesTools wants functions with room for ours, one candidate, and calls that come whole.
func (c Codec) TakesTools(r *codec.Request) bool {
	const room = 8
	request, declared := unwrap(r.Object), len(c.ToolNames(r))
	candidates, _ := rawjson.Int(get(child(request, "generationConfig"), "candidateCount"))
	return declared > 0 && declared+room <= maxDeclarations && candidates <= 1 &&
		string(get(callingConfig(request), "streamFunctionCallArguments")) != "true"
}

func callingConfig(request rawjson.Object) rawjson.Object {
	return child(child(request, "toolConfig"), "functionCallingConfig")
}

// AddTools declares the missing functions beside the last of the request's own.
func (c Codec) AddTools(r *codec.Request, tools []codec.Tool) bool {
	names := c.ToolNames(r)
	var missing [][]byte
	for _, tool := range tools {
		if !slices.Contains(names, tool.Name) {
			names, missing = append(names, tool.Name), append(missing, tool.Define(rawjson.Object{}, "parametersJsonSchema").Raw)
		}
	}
	if missing == nil {
		return false
	}
	all := toolsOf(r)
	at := len(all) - 1
	for at >= 0 && !has(all[at], "functionDeclarations") {
		at--
	}
	if at < 0 {
		at, all = len(all), append(all, rawjson.Object{})
	}
	key := spelled(all[at], "functionDeclarations")
	all[at] = all[at].Set(key, rawjson.Array(append(raws(listed(all[at].Get(key))), missing...)...))
	r.Tools = rawjson.Array(raws(all)...)
	r.Object = rewrap(r.Object, unwrap(r.Object).Set("tools", r.Tools))
	return true
}

// ToolChoice reads the calling mode and the list of allowed functions.
func (Codec) ToolChoice(r *codec.Request) (choice codec.ToolChoice) {
	config := callingConfig(unwrap(r.Object))
	mode := strings.ToUpper(config.Text("mode"))
	if mode == "NONE" {
		return codec.ToolChoice{Limited: true}
	}
	for _, name := range rawjson.AsArray(get(config, "allowedFunctionNames")) {
		choice.Names = append(choice.Names, rawjson.Unquote(name))
	}
	choice.Required, choice.Limited = mode == "ANY", choice.Names != nil
	return choice
}

// WantsJSON is true of any output but plain text, since an enum's value must stand alone too.
func (Codec) WantsJSON(r *codec.Request) bool {
	kind := rawjson.Unquote(get(child(unwrap(r.Object), "generationConfig"), "responseMimeType"))
	return kind != "" && kind != "text/plain"
}
