package proxy_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// agent is a client of any of the three APIs. Like a real one it keeps its whole
// history, echoes what it was shown, and moves a cache mark to its last message.
type agent struct {
	*rig
	header   http.Header
	system   string
	tools    []string
	extra    string // more members of the body
	messages []string
	open     []string // the calls that have no result yet
	results  int
	name     string // is in all that its tools print
}

// reply is what an agent was shown.
type reply struct {
	raw, text  string
	ids, tools []string
	input      int // tokens, by its usage
	stop       string
	failure    string // an error event
	echo       []string
}

// agent opens a conversation. An empty session sends no header.
func (r *rig) agent(session string) *agent {
	a := &agent{rig: r, header: http.Header{}, system: "You are a careful engineer.", tools: []string{"shell"}, name: "alpha"}
	if session != "" {
		a.header.Set("X-Session-Id", session)
	}
	return a.say("Mend the build, and never touch the vendor folder.")
}

func (a *agent) fork() *agent {
	b := *a
	b.header, b.messages, b.open = a.header.Clone(), slices.Clone(a.messages), slices.Clone(a.open)
	return &b
}

func quoted(text string) string {
	data, _ := json.Marshal(text) // a string cannot fail
	return string(data)
}

// pick chooses by the API.
func (r *rig) pick(anthropic, chat, responses string) string {
	return map[string]string{"anthropic": anthropic, "chat": chat, "responses": responses}[r.api]
}

func (a *agent) say(text string) *agent {
	a.messages = append(a.messages, fmt.Sprintf(a.pick(
		`{"role":"user","content":[{"type":"text","text":%s}]}`,
		`{"role":"user","content":%s}`,
		`{"type":"message","role":"user","content":[{"type":"input_text","text":%s}]}`), quoted(text)))
	return a
}

// answer gives every open call this result.
func (a *agent) answer(text string) {
	var results []string
	for _, id := range a.open {
		results = append(results, fmt.Sprintf(a.pick(
			`{"type":"tool_result","tool_use_id":%q,"content":%s}`,
			`{"role":"tool","tool_call_id":%q,"content":%s}`,
			`{"type":"function_call_output","call_id":%q,"output":%s}`), id, quoted(text)))
	}
	if a.api == "anthropic" && results != nil {
		results = []string{`{"role":"user","content":[` + strings.Join(results, ",") + `]}`}
	}
	a.messages, a.open = append(a.messages, results...), nil
}

// fact is a sentence that only the nth result holds, and too plain for an index to keep.
func (a *agent) fact(n int) string {
	return fmt.Sprintf("the %s%c%c walrus sleeps under the pier", a.name, 'a'+n/26, 'a'+n%26)
}

// work runs n iterations, each with results of some 500 tokens.
func (a *agent) work(n int) *agent {
	a.t.Helper()
	filler := strings.Repeat("and so the long work went on as it had done before\n", 20)
	for range n {
		a.ask()
		a.answer(filler + a.fact(a.results) + "\n" + filler)
		a.results++
	}
	return a
}

func (a *agent) body() string {
	messages := slices.Clone(a.messages)
	if last := &messages[len(messages)-1]; a.api == "anthropic" {
		*last = strings.TrimSuffix(*last, "}]}") + `,"cache_control":{"type":"ephemeral","ttl":"1h"}}]}`
	}
	var tools []string
	for _, name := range a.tools {
		tools = append(tools, fmt.Sprintf(a.pick(
			`{"name":%q,"input_schema":{"type":"object"}}`,
			`{"type":"function","function":{"name":%q,"parameters":{"type":"object"}}}`,
			`{"type":"function","name":%q,"parameters":{"type":"object"}}`), name))
	}
	extra := a.extra
	if tools != nil {
		extra += `"tools":[` + strings.Join(tools, ",") + `],`
	}
	if a.streamed {
		extra += `"stream":true,` + a.pick("", `"stream_options":{"include_usage":true},`, "")
	}
	return fmt.Sprintf(a.pick(
		`{"model":"claude-opus-5-6", "max_tokens":1024,"thinking":{"type":"adaptive"},%s"system":%s,"messages":[%s]}`,
		`{"model":"gpt-5.5", %s"messages":[{"role":"system","content":%s}, %s]}`,
		`{"model":"gpt-5.5", "store":false,%s"instructions":%s,"input":[%s]}`), extra, quoted(a.system), strings.Join(messages, ", "))
}

func (a *agent) path() string { return a.pick("/v1/messages", "/v1/chat/completions", "/v1/responses") }

func (a *agent) post(ctx context.Context, path, body string) (*http.Response, error) {
	req := orFail(http.NewRequestWithContext(ctx, http.MethodPost, a.front.URL+path, strings.NewReader(body)))(a.t)
	req.Header = a.header.Clone()
	req.Header.Set("Content-Type", "application/json")
	return a.front.Client().Do(req)
}

// outcome is a response that has been read.
type outcome struct {
	status int
	header http.Header
	reply
}

func (a *agent) send(path, body string) outcome {
	a.t.Helper()
	resp, err := a.post(a.t.Context(), path, body)
	if err != nil {
		a.t.Fatal(err)
	}
	defer resp.Body.Close()
	got := outcome{resp.StatusCode, resp.Header, reply{raw: string(orFail(io.ReadAll(resp.Body))(a.t))}}
	whole := got.raw
	if strings.Contains(resp.Header.Get("Content-Type"), "event-stream") {
		whole, got.failure = gather(a.api, got.raw)
	}
	got.read(a.api, gjson.Parse(whole))
	return got
}

// try sends the history and leaves it as it is.
func (a *agent) try() outcome {
	a.t.Helper()
	return a.send(a.path(), a.body())
}

// ask sends the history, and adds the reply to it.
func (a *agent) ask() reply {
	a.t.Helper()
	got := a.try()
	if got.status != http.StatusOK || got.failure != "" || got.stop == "" {
		a.t.Fatalf("got status %d and %.2000s\nwant a whole reply; the log has:\n%s", got.status, cmp.Or(got.failure, got.raw), a.log)
	}
	a.messages, a.open = append(a.messages, got.echo...), got.ids
	return got.reply
}

func (r *reply) read(api string, body gjson.Result) {
	list := func(path string) (all []string) {
		for _, v := range body.Get(path).Array() {
			all = append(all, v.String())
		}
		return all
	}
	var texts []string
	switch api {
	case "anthropic":
		r.echo, r.stop = []string{`{"role":"assistant","content":` + body.Get("content").Raw + `}`}, body.Get("stop_reason").Str
		texts, r.ids, r.tools = list("content.#.text"), list("content.#.id"), list("content.#.name")
		r.input = int(body.Get("usage.cache_read_input_tokens").Int() + body.Get("usage.cache_creation_input_tokens").Int())
	case "chat":
		r.echo, r.stop = list("choices.#.message"), body.Get("choices.0.finish_reason").Str
		texts, r.ids, r.tools = list("choices.#.message.content"), list("choices.0.message.tool_calls.#.id"), list("choices.0.message.tool_calls.#.function.name")
	default:
		r.echo, r.stop = list("output"), body.Get("status").Str
		texts, r.ids, r.tools = list("output.#.content.0.text"), list("output.#.call_id"), list("output.#.name")
	}
	r.text = strings.Join(texts, "")
	r.input += int(body.Get("usage.input_tokens").Int() + body.Get("usage.prompt_tokens").Int())
}

// gather builds a reply from its events, by their indexes, as the SDKs do.
func gather(api, stream string) (whole, failure string) {
	var parts []map[string]string
	add := func(index gjson.Result, fields gjson.Result) {
		for len(parts) <= int(index.Int()) {
			parts = append(parts, map[string]string{})
		}
		for key, value := range fields.Map() {
			if part := parts[index.Int()]; key != "type" || part[key] == "" {
				part[key] += value.String()
			}
		}
	}
	var stop, text, thinking string
	usage := "null"
	for line := range strings.Lines(stream) {
		data, ok := strings.CutPrefix(line, "data: ")
		if !ok {
			continue
		}
		e := gjson.Parse(data)
		if e.Get("error").IsObject() || e.Get("type").Str == "error" || e.Get("type").Str == "response.failed" {
			failure += data
		}
		switch e.Get("type").Str {
		case "content_block_start":
			add(e.Get("index"), e.Get("content_block"))
		case "content_block_delta":
			add(e.Get("index"), e.Get("delta"))
		case "response.output_item.done":
			add(e.Get("output_index"), e.Get("{item}"))
		case "response.completed":
			stop, usage = "completed", e.Get("response.usage").Raw
		}
		delta := e.Get("choices.0.delta")
		text, thinking = text+delta.Get("content").Str, thinking+delta.Get("reasoning_content").Str
		for _, call := range delta.Get("tool_calls").Array() {
			add(call.Get("index"), call.Get("{id,function.name,function.arguments}"))
		}
		stop = cmp.Or(e.Get("delta.stop_reason").Str, e.Get("choices.0.finish_reason").Str, stop)
		usage = cmp.Or(e.Get("usage").Raw, usage)
	}
	var written []string
	for _, p := range parts {
		written = append(written, writePart(api, p))
	}
	list := "[" + strings.Join(written, ",") + "]"
	switch api {
	case "anthropic":
		return fmt.Sprintf(`{"content":%s,"stop_reason":%q,"usage":%s}`, list, stop, usage), failure
	case "chat":
		message := fmt.Sprintf(`"role":"assistant","content":%s,"reasoning_content":%s`, quoted(text), quoted(thinking))
		if written != nil {
			message += `,"tool_calls":` + list
		}
		return fmt.Sprintf(`{"choices":[{"message":{%s},"finish_reason":%q}],"usage":%s}`, message, stop, usage), failure
	}
	return fmt.Sprintf(`{"output":%s,"status":%q,"usage":%s}`, list, stop, usage), failure
}

func writePart(api string, p map[string]string) string {
	switch {
	case api == "responses":
		return p["item"]
	case api == "chat":
		return fmt.Sprintf(`{"id":%q,"type":"function","function":{"name":%q,"arguments":%s}}`, p["id"], p["name"], quoted(p["arguments"]))
	case p["type"] == "thinking":
		return fmt.Sprintf(`{"type":"thinking","thinking":%s,"signature":%q}`, quoted(p["thinking"]), p["signature"])
	case p["type"] == "tool_use":
		return fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":%s}`, p["id"], p["name"], p["partial_json"])
	}
	return fmt.Sprintf(`{"type":%q,"text":%s}`, p["type"], quoted(p["text"]))
}
