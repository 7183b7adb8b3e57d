package fakeprovider

import "encoding/json"

// A responsesWriter builds a response item by item.
type responsesWriter struct {
	response
	id, model string
	items     []json.RawMessage
	itemIDs   []string
}

func (s *Server) startResponses(r *Request) *responsesWriter {
	w := &responsesWriter{id: s.newID("resp_"), model: r.Model, items: []json.RawMessage{}}
	w.emit("response.created", `"response":%s`, w.object("in_progress", nil, nil))
	w.emit("response.in_progress", `"response":%s`, w.object("in_progress", nil, nil))
	return w
}

func (s *Server) responsesResponse(r *Request, reply Reply, u Usage) response {
	w := s.startResponses(r)
	if reply.Thinking != "" {
		w.reasoning(s.newID("rs_"), reply.Thinking)
	}
	if reply.Text != "" {
		w.message(s.newID("msg_"), reply.Text)
	}
	for _, c := range reply.Calls {
		if c.Custom {
			w.call(s.newID("ctc_"), c, "custom_tool_call", "input")
		} else {
			w.call(s.newID("fc_"), c, "function_call", "arguments")
		}
	}
	if reply.Thinking != "" && len(w.itemIDs) > 1 {
		s.mu.Lock()
		for _, id := range w.itemIDs {
			s.reasoned[id] = binding{w.itemIDs[0], w.itemIDs[1]}
		}
		s.mu.Unlock()
	}
	if r.fields["store"].Raw != "false" {
		s.mu.Lock()
		s.awaited[w.id] = reply.Calls
		s.mu.Unlock()
	}
	if reply.StreamError != "" {
		w.fail("server_error", reply.StreamError)
		return w.response
	}
	w.whole = w.object("completed", nil, jsonf(
		`{"input_tokens":%s,"input_tokens_details":{"cached_tokens":%s},"output_tokens":%s,"output_tokens_details":{"reasoning_tokens":%s},"total_tokens":%s}`,
		u.Prompt, u.CacheRead, u.Output, s.config.Count(reply.Thinking), u.Prompt+u.Output))
	w.emit("response.completed", `"response":%s`, w.whole)
	return w.response
}

func (w *responsesWriter) object(status string, failure, usage json.RawMessage) json.RawMessage {
	return jsonf(`{"id":%s,"object":"response","created_at":%s,"status":%s,"model":%s,"output":%s,"error":%s,"incomplete_details":null,"usage":%s}`,
		w.id, createdAt, status, w.model, w.items, failure, usage)
}

func (w *responsesWriter) emit(name, fields string, values ...any) {
	data := jsonf(`{"type":%s,"sequence_number":%s,`+fields+`}`, append([]any{name, len(w.events)}, values...)...)
	w.events = append(w.events, event{name, data})
}

func (w *responsesWriter) fail(code, message string) {
	w.emit("error", `"error":{"type":%s,"code":%s,"message":%s,"param":null}`, "invalid_request_error", code, message)
	w.emit("response.failed", `"response":%s`, w.object("failed", jsonf(`{"code":%s,"message":%s}`, code, message), nil))
}

func (w *responsesWriter) open(id string, item json.RawMessage) {
	w.itemIDs = append(w.itemIDs, id)
	w.emit("response.output_item.added", `"output_index":%s,"item":%s`, len(w.items), item)
}

// within emits an event about the open item.
func (w *responsesWriter) within(name, fields string, values ...any) {
	w.emit("response."+name, `"item_id":%s,"output_index":%s,`+fields, append([]any{w.itemIDs[len(w.items)], len(w.items)}, values...)...)
}

// spell emits a text of the open item as deltas, and then whole under key.
func (w *responsesWriter) spell(name, fields, key, text string) {
	for _, d := range deltas(text) {
		w.within(name+".delta", fields+`"delta":%s`, d)
	}
	w.within(name+".done", fields+`%s:%s`, key, text)
}

func (w *responsesWriter) close(item json.RawMessage) {
	w.emit("response.output_item.done", `"output_index":%s,"item":%s`, len(w.items), item)
	w.items = append(w.items, item)
}

func (w *responsesWriter) reasoning(id, text string) {
	const part = `{"type":"summary_text","text":%s}`
	w.open(id, jsonf(`{"id":%s,"type":"reasoning","summary":[]}`, id))
	w.within("reasoning_summary_part.added", `"summary_index":0,"part":`+part, "")
	w.spell("reasoning_summary_text", `"summary_index":0,`, "text", text)
	w.within("reasoning_summary_part.done", `"summary_index":0,"part":`+part, text)
	w.close(jsonf(`{"id":%s,"type":"reasoning","summary":[`+part+`],"encrypted_content":%s}`, id, text, encrypt(id)))
}

func (w *responsesWriter) message(id, text string) {
	const part = `{"type":"output_text","text":%s,"annotations":[]}`
	w.open(id, jsonf(`{"id":%s,"type":"message","status":"in_progress","role":"assistant","content":[]}`, id))
	w.within("content_part.added", `"content_index":0,"part":`+part, "")
	w.spell("output_text", `"content_index":0,"logprobs":[],`, "text", text)
	w.within("content_part.done", `"content_index":0,"part":`+part, text)
	w.close(jsonf(`{"id":%s,"type":"message","status":"completed","role":"assistant","content":[`+part+`]}`, id, text))
}

func (w *responsesWriter) call(id string, c Call, kind, key string) {
	item := func(status, arguments string) json.RawMessage {
		const fields = `{"id":%s,"type":%s,"status":%s,"call_id":%s,"name":%s,%s:%s`
		if c.Namespace == "" {
			return jsonf(fields+`}`, id, kind, status, c.ID, c.Name, key, arguments)
		}
		return jsonf(fields+`,"namespace":%s}`, id, kind, status, c.ID, c.Name, key, arguments, c.Namespace)
	}
	w.open(id, item("in_progress", ""))
	w.spell(kind+"_"+key, "", key, c.Arguments)
	w.close(item("completed", c.Arguments))
}
