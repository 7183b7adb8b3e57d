package fakeprovider

import (
	"cmp"
	"compress/gzip"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"
)

// A Request is what a client sent, in the same terms for every API.
type Request struct {
	API      string // "anthropic", "chat", "gemini" or "responses"
	Path     string
	Header   http.Header
	Body     []byte // decompressed
	Counting bool   // it only asks for its number of tokens
	Model    string
	Stream   bool
	System   string // the system prompt, with any leading system or developer messages
	Tools    []Tool
	Messages []Message // in Responses, one for each item
	Tokens   int       // the size of the whole prompt

	fields map[string]gjson.Result
	pieces []piece
}

// A Tool is one that a request declares.
type Tool struct{ Name, Namespace string }

// A Message is a message as the client delimited it. Results have the role
// "user" in Anthropic's API and "tool" in the others.
type Message struct {
	Role     string
	Text     string
	Thinking string
	Calls    []Call
	Results  []Result
}

// A Call is the model's use of a tool.
type Call struct {
	ID        string // made up if a Reply leaves it empty, except in Gemini
	Name      string
	Namespace string // Responses only
	Arguments string // a JSON object, by default {}; free text if Custom
	Custom    bool   // Responses only
}

// A Result is the output of a call.
type Result struct {
	ID      string // the call's
	Text    string
	IsError bool
}

// Text returns all that the model would read, apart from the tools.
func (r *Request) Text() string {
	all := []string{r.System}
	for _, m := range r.Messages {
		all = append(all, m.Thinking, m.Text)
		for _, c := range m.Calls {
			all = append(all, c.Name+" "+c.Arguments)
		}
		for _, result := range m.Results {
			all = append(all, result.Text)
		}
	}
	return joinLines(all...)
}

func joinLines(texts ...string) string {
	var lines []string
	for _, text := range texts {
		if text != "" {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}

const maxBodyBytes = 128 << 20

func readBody(r *http.Request) ([]byte, error) {
	var body io.Reader = r.Body
	switch encoding := r.Header.Get("Content-Encoding"); encoding {
	case "", "identity":
	case "gzip":
		z, err := gzip.NewReader(body)
		if err != nil {
			return nil, err
		}
		body = z
	case "zstd":
		z, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		defer z.Close()
		body = z
	default:
		return nil, &Error{http.StatusUnsupportedMediaType, "Unsupported content encoding " + encoding}
	}
	raw, err := io.ReadAll(io.LimitReader(body, maxBodyBytes+1))
	if len(raw) > maxBodyBytes {
		return nil, &Error{http.StatusRequestEntityTooLarge, "Request exceeds the maximum allowed number of bytes."}
	}
	return raw, err
}

// A piece is the unit in which a prompt is counted and cached: a tool, one of
// Anthropic's blocks, or one of OpenAI's messages or items.
type piece struct {
	role    string // or "tools", or "prompt" for the system prompt
	message int    // its message's index
	kind    string
	fields  map[string]gjson.Result
	text    string
	images  int
	marked  bool // it is a cache breakpoint
	end     int  // the tokens of the prompt up to and including it
}

const imageTokens = 1000 // whatever its size

// read fills in the rest of r from its Body, which need not be valid.
func (r *Request) read(count func(string) int) {
	r.fields = gjson.ParseBytes(r.Body).Map()
	r.Model, r.Stream = r.fields["model"].Str, r.fields["stream"].Bool()
	r.readTools(r.fields["tools"])
	switch r.API {
	case "anthropic":
		r.readAnthropic()
	case "gemini":
		r.readGemini()
	default:
		r.readOpenAI()
	}
	for i := range r.pieces {
		p := &r.pieces[i]
		r.Tokens += count(p.text) + p.images*imageTokens
		p.end = r.Tokens
	}
}

func (r *Request) readTools(tools gjson.Result) {
	for _, t := range tools.Array() {
		f := t.Map()
		name := cmp.Or(f["name"].Str, f["function"].Get("name").Str, f["custom"].Get("name").Str, f["type"].Str)
		if f["type"].Str != "namespace" {
			r.Tools = append(r.Tools, Tool{Name: name})
		}
		for _, inner := range f["tools"].Array() {
			r.Tools = append(r.Tools, Tool{inner.Get("name").Str, name})
		}
		if !f["defer_loading"].Bool() {
			r.pieces = append(r.pieces, piece{role: "tools", fields: f, text: t.Raw, marked: f["cache_control"].IsObject()})
		}
	}
}

// blocksOf reads content, taking a string for one text block.
func blocksOf(content gjson.Result) []map[string]gjson.Result {
	if content.Type == gjson.String {
		return []map[string]gjson.Result{{"type": {Type: gjson.String, Str: "text"}, "text": content}}
	}
	var blocks []map[string]gjson.Result
	for _, b := range content.Array() {
		blocks = append(blocks, b.Map())
	}
	return blocks
}

// take adds content to the piece and returns its text.
func (p *piece) take(content gjson.Result) string {
	var text string
	for _, b := range blocksOf(content) {
		text = joinLines(text, b["text"].Str)
		p.marked = p.marked || b["cache_control"].IsObject()
		if strings.Contains(b["type"].Str, "image") {
			p.images++
		}
	}
	p.text += text
	return text
}

func (r *Request) readAnthropic() {
	var system Message
	r.readBlocks(&system, "prompt", r.fields["system"])
	r.System = system.Text
	for _, raw := range r.fields["messages"].Array() {
		f := raw.Map()
		m := Message{Role: f["role"].Str}
		r.readBlocks(&m, m.Role, f["content"])
		r.Messages = append(r.Messages, m)
	}
	if r.fields["cache_control"].IsObject() && len(r.pieces) > 0 {
		r.pieces[len(r.pieces)-1].marked = true
	}
}

func (r *Request) readBlocks(m *Message, role string, content gjson.Result) {
	for _, b := range blocksOf(content) {
		p := piece{role: role, message: len(r.Messages), kind: b["type"].Str, fields: b, marked: b["cache_control"].IsObject()}
		switch p.kind {
		case "text":
			p.text = b["text"].Str
			m.Text = joinLines(m.Text, p.text)
		case "thinking":
			p.text = b["thinking"].Str
			m.Thinking = joinLines(m.Thinking, p.text)
		case "image":
			p.images++
		case "tool_use":
			m.Calls = append(m.Calls, p.call(Call{ID: b["id"].Str, Name: b["name"].Str, Arguments: b["input"].Raw}))
		case "tool_result":
			m.Results = append(m.Results, Result{b["tool_use_id"].Str, p.take(b["content"]), b["is_error"].Bool()})
		}
		r.pieces = append(r.pieces, p)
	}
}

func (p *piece) call(c Call) Call {
	p.text += c.Name + c.Arguments
	return c
}

func (r *Request) readOpenAI() {
	if instructions := r.fields["instructions"]; instructions.Str != "" {
		r.System = instructions.Str
		r.pieces = append(r.pieces, piece{role: "prompt", fields: blocksOf(instructions)[0], text: r.System})
	}
	items := r.fields["messages"]
	if r.API == "responses" {
		items = r.fields["input"]
	}
	if items.Type == gjson.String {
		items = gjson.ParseBytes(jsonf(`[{"role":"user","content":%s}]`, items.Str))
	}
	for _, raw := range items.Array() {
		p := piece{fields: raw.Map()}
		p.kind = p.fields["type"].Str
		if p.kind == "additional_tools" {
			r.readTools(p.fields["tools"])
			continue
		}
		m := p.readItem()
		p.role = m.Role
		r.pieces = append(r.pieces, p)
		if len(r.Messages) == 0 && (m.Role == "system" || m.Role == "developer") {
			r.System = joinLines(r.System, m.Text)
		} else {
			r.Messages = append(r.Messages, m)
		}
	}
}

// readItem reads a Chat Completions message or a Responses item.
func (p *piece) readItem() Message {
	f := p.fields
	m := Message{Role: cmp.Or(f["role"].Str, "assistant")}
	switch {
	case m.Role == "tool":
		m.Results = []Result{{ID: f["tool_call_id"].Str, Text: p.take(f["content"])}}
	case strings.HasSuffix(p.kind, "_output"):
		m.Role, m.Results = "tool", []Result{{ID: f["call_id"].Str, Text: p.take(f["output"])}}
	case p.kind == "function_call", p.kind == "custom_tool_call":
		m.Calls = []Call{p.call(Call{f["call_id"].Str, f["name"].Str, f["namespace"].Str, f["arguments"].Str + f["input"].Str, p.kind == "custom_tool_call"})}
	case p.kind == "reasoning":
		m.Thinking = p.take(f["summary"])
	default:
		m.Thinking, m.Text = p.take(f["reasoning_content"]), p.take(f["content"])
		for _, c := range f["tool_calls"].Array() {
			m.Calls = append(m.Calls, p.call(Call{ID: c.Get("id").Str, Name: c.Get("function.name").Str, Arguments: c.Get("function.arguments").Str}))
		}
	}
	return m
}
