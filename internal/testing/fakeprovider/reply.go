package fakeprovider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

// A Reply is a scripted response.
type Reply struct {
	Text     string
	Thinking string // made up if the request would be invalid once echoed without it
	Calls    []Call

	Stop       string // the stop or finish reason, if it is not the usual one
	ServerRuns int    // how often one of Anthropic's own tools ran, which shows only in the usage

	Header http.Header // added to the response
	Status int         // if set, the response is this status and Body alone
	Body   string      // by default the API's error for Status

	// StreamError ends a stream with the API's error event and this message, in
	// place of the closing events. Without a stream it is a server error.
	StreamError string
	// CutAfter, if set, breaks the connection after so many events, or without a
	// stream halfway through the body.
	CutAfter int
	// Between is called before each event but the first, with the number flushed
	// so far, to pace or block the stream.
	Between func(event int)
}

// An event is one of a stream's. Chat Completions' have no name.
type event struct {
	name string
	data json.RawMessage
}

// unframed names an event whose data is written with nothing around it.
const unframed = "(unframed)"

// A response is a Reply in one API, both whole and as a stream.
type response struct {
	whole  json.RawMessage
	events []event
}

const createdAt = 1_790_000_000

func (s *Server) answer(w http.ResponseWriter, r *Request, reply Reply) {
	for name, values := range reply.Header {
		w.Header()[http.CanonicalHeaderKey(name)] = values
	}
	if reply.StreamError != "" && !r.Stream {
		reply.Status = cmp.Or(reply.Status, http.StatusInternalServerError)
	}
	if reply.Status != 0 {
		s.record(Exchange{Request: r})
		e := Error{reply.Status, cmp.Or(reply.StreamError, http.StatusText(reply.Status), "Overloaded")}
		writeJSON(w, reply.Status, []byte(cmp.Or(reply.Body, string(e.body(r.API)))))
		return
	}
	reply = s.complete(r, reply)
	usage := s.useCache(r)
	usage.Output = s.config.Count(reply.Thinking + reply.Text)
	for _, c := range reply.Calls {
		usage.Output += s.config.Count(c.Name + c.Arguments)
	}
	s.record(Exchange{Request: r, Usage: usage})

	var out response
	switch r.API {
	case "anthropic":
		out = s.anthropicResponse(r, reply, usage)
	case "chat":
		out = s.chatResponse(r, reply, usage)
	case "responses":
		out = s.responsesResponse(r, reply, usage)
	case "gemini":
		out = geminiResponse(r, reply, usage)
	}
	switch {
	case r.Stream:
		stream(w, out.events, reply)
	case reply.CutAfter > 0:
		writeJSON(w, http.StatusOK, out.whole[:len(out.whole)/2])
		breakOff(w)
	default:
		writeJSON(w, http.StatusOK, out.whole)
	}
}

// complete fills in what a script may leave out.
func (s *Server) complete(r *Request, reply Reply) Reply {
	reply.Calls = slices.Clone(reply.Calls)
	for i := range reply.Calls {
		c := &reply.Calls[i]
		c.Arguments = cmp.Or(c.Arguments, "{}")
		if c.ID == "" && r.API == "anthropic" {
			c.ID = s.newID("toolu_")
		} else if c.ID == "" && r.API != "gemini" {
			c.ID = s.newID("call_")
		}
	}
	manual := r.API == "anthropic" && r.fields["thinking"].Get("type").Str == "enabled"
	reasons := r.API == "responses" && reasoningOptions{r.fields["reasoning"].Get("effort").Str}.thinks() && r.fields["store"].Raw != "false"
	if manual || reasons {
		reply.Thinking = cmp.Or(reply.Thinking, "Let me think.")
	}
	return reply
}

func stream(w http.ResponseWriter, events []event, reply Reply) {
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	w.Header().Set("Cache-Control", "no-cache")
	for i, e := range events {
		if i > 0 && reply.Between != nil {
			reply.Between(i)
		}
		if i > 0 && i == reply.CutAfter {
			breakOff(w)
		}
		text := fmt.Sprintf("data: %s\n\n", e.data)
		if e.name == unframed {
			text = fmt.Sprintf("%s\n", e.data)
		} else if e.name != "" {
			text = "event: " + e.name + "\n" + text
		}
		if _, err := w.Write([]byte(text)); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
	}
}

// breakOff closes the connection without ending the body.
func breakOff(w http.ResponseWriter) {
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	if w.Header().Get("Content-Type") == "" {
		w.Header().Set("Content-Type", "application/json")
	}
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// jsonf fills each %s of a template with a value as JSON. It panics on a
// json.RawMessage that is not valid, which is a fault in a test's script.
func jsonf(template string, values ...any) json.RawMessage {
	encoded := make([]any, len(values))
	for i, v := range values {
		raw, err := json.Marshal(v)
		if err != nil {
			panic(fmt.Sprintf("fakeprovider: the reply cannot be written: %v", err))
		}
		encoded[i] = raw
	}
	return fmt.Appendf(nil, template, encoded...)
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// deltas splits a text in two, so that whoever reads a stream has to join it.
func deltas(text string) []string {
	runes := []rune(text)
	if len(runes) < 2 {
		return []string{text}
	}
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}
