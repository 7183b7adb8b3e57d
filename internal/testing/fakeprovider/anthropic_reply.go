package fakeprovider

import (
	"cmp"
	"encoding/json"
	"strings"
)

const statusOverloaded = 529

func (s *Server) anthropicResponse(r *Request, reply Reply, u Usage) response {
	var out response
	emit := func(name, fields string, values ...any) {
		out.events = append(out.events, event{name, jsonf(`{"type":"`+name+`"`+fields+`}`, values...)})
	}
	usage := func(output int) json.RawMessage {
		if reply.ServerRuns > 0 {
			return iterated(u.Prompt, reply.ServerRuns, output)
		}
		return jsonf(`{"input_tokens":%s,"cache_creation_input_tokens":%s,"cache_read_input_tokens":%s,"output_tokens":%s}`,
			u.Prompt-u.CacheRead-u.CacheWrite, u.CacheWrite, u.CacheRead, output)
	}
	id, blocks := s.newID("msg_"), []json.RawMessage{}
	message := func(stop string, output int) json.RawMessage {
		return jsonf(`{"id":%s,"type":"message","role":"assistant","model":%s,"content":%s,"stop_reason":%s,"stop_sequence":null,"usage":%s}`,
			id, r.Model, blocks, orNull(stop), usage(output))
	}
	add := func(empty, whole json.RawMessage, delta, text string, last ...json.RawMessage) {
		emit("content_block_start", `,"index":%s,"content_block":%s`, len(blocks), empty)
		var all []json.RawMessage
		for _, d := range deltas(text) {
			all = append(all, jsonf(delta, d))
		}
		for _, d := range append(all, last...) {
			emit("content_block_delta", `,"index":%s,"delta":%s`, len(blocks), d)
		}
		emit("content_block_stop", `,"index":%s`, len(blocks))
		blocks = append(blocks, whole)
	}

	emit("message_start", `,"message":%s`, message("", 1))
	emit("ping", "")
	if reply.Thinking != "" {
		const thinking = `{"type":"thinking","thinking":%s,"signature":%s}`
		signed := r.sign(reply.Thinking)
		delta := `{"type":"thinking_delta","thinking":%s}`
		if strings.Contains(strings.Join(r.Header.Values("Anthropic-Beta"), ","), "thinking-token-count-") {
			delta = `{"type":"thinking_delta","thinking":%s,"estimated_tokens":50}`
		}
		add(jsonf(thinking, "", ""), jsonf(thinking, reply.Thinking, signed),
			delta, reply.Thinking, jsonf(`{"type":"signature_delta","signature":%s}`, signed))
	}
	if reply.Text != "" {
		const text = `{"type":"text","text":%s}`
		add(jsonf(text, ""), jsonf(text, reply.Text), `{"type":"text_delta","text":%s}`, reply.Text)
	}
	stop := "end_turn"
	for _, c := range reply.Calls {
		const use = `{"type":"tool_use","id":%s,"name":%s,"input":%s}`
		add(jsonf(use, c.ID, c.Name, struct{}{}), jsonf(use, c.ID, c.Name, json.RawMessage(c.Arguments)),
			`{"type":"input_json_delta","partial_json":%s}`, c.Arguments)
		stop = "tool_use"
	}
	if reply.StreamError != "" {
		out.events = append(out.events, event{"error", (&Error{statusOverloaded, reply.StreamError}).body(r.API)})
		return out
	}
	stop = cmp.Or(reply.Stop, stop)
	emit("message_delta", `,"delta":{"stop_reason":%s,"stop_sequence":null},"usage":%s`, stop, usage(u.Output))
	emit("message_stop", "")
	out.whole = message(stop, u.Output)
	return out
}
