package fakeprovider

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// readGemini gives a user's content as one message for its responses and one for
// each text, since a client or a fold may have merged several.
func (r *Request) readGemini() {
	path, method, _ := strings.Cut(r.Path[strings.LastIndex(r.Path, "/")+1:], ":")
	r.Stream = method == "streamGenerateContent"
	request := r.fields
	if r.enveloped() {
		request = r.fields["request"].Map()
		r.Model = cmp.Or(r.Model, request["model"].Str)
	} else {
		r.Model = path
	}
	r.Tools, r.pieces = nil, nil
	for _, tool := range request["tools"].Array() {
		for _, d := range tool.Get("functionDeclarations").Array() {
			r.Tools = append(r.Tools, Tool{Name: d.Get("name").Str})
			r.pieces = append(r.pieces, piece{role: "tools", fields: d.Map(), text: d.Raw})
		}
	}
	for _, part := range request["systemInstruction"].Get("parts").Array() {
		r.System = joinLines(r.System, part.Get("text").Str)
		r.pieces = append(r.pieces, piece{role: "prompt", fields: part.Map(), text: part.Get("text").Str})
	}
	for _, content := range request["contents"].Array() {
		m := Message{Role: "user"}
		if content.Get("role").Str == "model" {
			m.Role = "assistant"
		}
		for _, part := range content.Get("parts").Array() {
			p := piece{role: m.Role, fields: part.Map()}
			if m.Role == "user" && p.fields["text"].Exists() && (m.Text != "" || m.Results != nil) {
				r.Messages, m = append(r.Messages, m), Message{Role: "user"}
			}
			p.readGeminiPart(&m)
			r.pieces = append(r.pieces, p)
		}
		r.Messages = append(r.Messages, m)
	}
}

func (r *Request) enveloped() bool { return strings.Contains(r.Path, "/v1internal:") }

func (p *piece) readGeminiPart(m *Message) {
	call, response := p.fields["functionCall"], p.fields["functionResponse"]
	switch {
	case call.Exists():
		m.Calls = append(m.Calls, p.call(Call{ID: call.Get("id").Str, Name: call.Get("name").Str, Arguments: call.Get("args").Raw}))
	case response.Exists():
		value := response.Get("response")
		failure := value.Get("error")
		p.text, p.images = value.Raw, len(response.Get("parts").Array())
		if text := cmp.Or(value.Get("output").Str, failure.Str); text != "" {
			p.text = text
		}
		m.Results = append(m.Results, Result{response.Get("id").Str, p.text, failure.Type == gjson.String})
	case p.fields["inlineData"].Exists(), p.fields["fileData"].Exists():
		p.images++
	case p.fields["thought"].Bool():
		p.text = p.fields["text"].Str
		m.Thinking += p.text
	default:
		p.text = p.fields["text"].Str
		m.Text += p.text
	}
}

// geminiResponse signs the first call alone, and sends the finish reason with the last part.
func geminiResponse(r *Request, reply Reply, u Usage) (out response) {
	var whole, streamed []json.RawMessage
	for _, field := range [][2]string{{`{"text":%s,"thought":true}`, reply.Thinking}, {`{"text":%s}`, reply.Text}} {
		if field[1] == "" {
			continue
		}
		whole = append(whole, jsonf(field[0], field[1]))
		for _, d := range deltas(field[1]) {
			streamed = append(streamed, jsonf(field[0], d))
		}
	}
	for i, c := range reply.Calls {
		call := jsonf(`{"name":%s,"args":%s}`, c.Name, json.RawMessage(c.Arguments))
		if c.ID != "" {
			call = jsonf(`{"id":%s,"name":%s,"args":%s}`, c.ID, c.Name, json.RawMessage(c.Arguments))
		}
		part := jsonf(`{"functionCall":%s}`, call)
		if i == 0 {
			part = jsonf(`{"functionCall":%s,"thoughtSignature":%s}`, call, signCall(c.Name))
		}
		whole, streamed = append(whole, part), append(streamed, part)
	}
	if whole == nil {
		whole = []json.RawMessage{jsonf(`{"text":""}`)}
		streamed = whole
	}
	write := func(parts []json.RawMessage, last bool) json.RawMessage {
		body := jsonf(`{"candidates":[{"content":{"role":"model","parts":%s},"index":0}],"usageMetadata":{"promptTokenCount":%s},"modelVersion":%s}`, parts, u.Prompt, r.Model)
		if last {
			body = jsonf(`{"candidates":[{"content":{"role":"model","parts":%s},"finishReason":%s,"index":0}],`+
				`"usageMetadata":{"promptTokenCount":%s,"cachedContentTokenCount":%s,"candidatesTokenCount":%s,"totalTokenCount":%s},"modelVersion":%s}`,
				parts, cmp.Or(reply.Stop, "STOP"), u.Prompt, u.CacheRead, u.Output, u.Prompt+u.Output, r.Model)
		}
		if r.enveloped() {
			return jsonf(`{"response":%s,"traceId":"fake"}`, body)
		}
		return body
	}
	for i := range streamed {
		out.events = append(out.events, event{data: write(streamed[i:i+1], i == len(streamed)-1 && reply.StreamError == "")})
	}
	if reply.StreamError != "" { // in the form that Google's SDKs look for
		out.events = append(out.events, event{unframed, (&Error{http.StatusInternalServerError, reply.StreamError}).geminiBody()})
	}
	out.whole = write(whole, true)
	return out
}

var googleStatuses = map[int]string{400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE"}

func (e *Error) geminiBody() json.RawMessage {
	return jsonf(`{"error":{"code":%s,"message":%s,"status":%s}}`, e.Status, e.Message, cmp.Or(googleStatuses[e.Status], "INTERNAL"))
}
