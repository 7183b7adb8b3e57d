package fakeprovider

import (
	"cmp"
	"encoding/json"
	"net/http"
)

func (s *Server) chatResponse(r *Request, reply Reply, u Usage) response {
	var out response
	id := s.newID("chatcmpl-")
	envelope := func(object, fields string, values ...any) json.RawMessage {
		return jsonf(`{"id":%s,"object":%s,"created":%s,"model":%s,`+fields+`}`, append([]any{id, object, createdAt, r.Model}, values...)...)
	}
	chunk := func(fields string, values ...any) {
		out.events = append(out.events, event{data: envelope("chat.completion.chunk", fields, values...)})
	}
	delta := func(template string, values ...any) {
		chunk(`"choices":[{"index":0,"delta":%s,"finish_reason":null}]`, jsonf(template, values...))
	}

	delta(`{"role":"assistant","content":""}`)
	for _, field := range [][2]string{{"reasoning_content", reply.Thinking}, {"content", reply.Text}} {
		for _, d := range deltas(field[1]) {
			if d != "" && s.config.Dialect == "groq" {
				delta(`{%s:%s,"channel":"analysis"}`, field[0], d)
			} else if d != "" {
				delta(`{%s:%s}`, field[0], d)
			}
		}
	}
	finish := "stop"
	var calls []json.RawMessage
	for i, c := range reply.Calls {
		delta(`{"tool_calls":[{"index":%s,"id":%s,"type":"function","function":{"name":%s,"arguments":""}}]}`, i, c.ID, c.Name)
		for _, d := range deltas(c.Arguments) {
			delta(`{"tool_calls":[{"index":%s,"function":{"arguments":%s}}]}`, i, d)
		}
		calls = append(calls, jsonf(`{"id":%s,"type":"function","function":{"name":%s,"arguments":%s}}`, c.ID, c.Name, c.Arguments))
		finish = "tool_calls"
	}
	if reply.StreamError != "" {
		out.events = append(out.events, event{data: (&Error{http.StatusInternalServerError, reply.StreamError}).body(r.API)})
		return out
	}
	usage := jsonf(`{"prompt_tokens":%s,"completion_tokens":%s,"total_tokens":%s,`+s.cachedField()+`}`,
		u.Prompt, u.Output, u.Prompt+u.Output, u.CacheRead)
	finish = cmp.Or(reply.Stop, finish)
	nests := s.config.Dialect == "kimi"
	if nests {
		chunk(`"choices":[{"index":0,"delta":{},"finish_reason":%s,"usage":%s}]`, finish, usage)
	} else {
		chunk(`"choices":[{"index":0,"delta":{},"finish_reason":%s}]`, finish)
	}
	if !nests && r.fields["stream_options"].Get("include_usage").Bool() {
		chunk(`"choices":[],"usage":%s`, usage)
	}
	out.events = append(out.events, event{data: []byte("[DONE]")})

	message := struct {
		Role      string            `json:"role"`
		Content   *string           `json:"content"`
		Reasoning string            `json:"reasoning_content,omitempty"`
		Calls     []json.RawMessage `json:"tool_calls,omitempty"`
	}{"assistant", orNull(reply.Text), reply.Thinking, calls}
	out.whole = envelope("chat.completion", `"choices":[{"index":0,"message":%s,"logprobs":null,"finish_reason":%s}],"usage":%s`, message, finish, usage)
	return out
}
