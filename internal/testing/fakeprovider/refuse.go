package fakeprovider

import (
	"encoding/json"
	"net/http"
	"strings"
)

func (s *Server) checkKey(r *Request) error {
	switch key := s.config.Key; {
	case key == "", r.API == "gemini" && r.Header.Get("X-Goog-Api-Key") == key:
	case r.Header.Get("Authorization") != "Bearer "+key && (r.API != "anthropic" || r.Header.Get("X-Api-Key") != key):
		return &Error{http.StatusUnauthorized, "Incorrect API key provided."}
	case r.API == "anthropic" && r.Header.Get("Anthropic-Version") == "":
		return invalid("anthropic-version: header is required")
	}
	return nil
}

// checkSendable requires what Check lets a body leave out.
func checkSendable(r *Request) error {
	switch {
	case r.Model == "":
		return invalid("model: Field required")
	case r.API == "anthropic" && !r.Counting && !r.fields["max_tokens"].Exists():
		return invalid("max_tokens: Field required")
	case r.API == "chat" && !r.Stream && r.fields["stream_options"].IsObject():
		return invalid("The 'stream_options' parameter is only allowed when 'stream' is enabled.")
	}
	return nil
}

// checkBetas refuses the fields that Anthropic's headers do not allow.
func checkBetas(r *Request) error {
	betas := strings.Join(r.Header.Values("Anthropic-Beta"), ",")
	lacks := func(beta string) bool { return !strings.Contains(betas, beta) }
	extra := func(path string) error { return invalid("%s: Extra inputs are not permitted", path) }
	thinking := r.fields["thinking"]
	switch {
	case thinking.Get("block_binding").Exists() && (lacks("thinking-binding-controls-") || thinking.Get("type").Str == "disabled"):
		return extra("thinking.block_binding")
	case r.fields["context_management"].IsObject() && lacks("context-management-") && lacks("compact-"):
		return extra("context_management")
	case lacks("mid-conversation-system-clear-at-") && r.fields["messages"].Get("#.clear_at|0").Exists():
		return extra("messages.clear_at")
	}
	for _, p := range r.pieces {
		if p.fields["estimated_tokens"].Exists() {
			return extra("messages.content." + p.kind + ".estimated_tokens")
		}
		if (p.kind == "tool_addition" || p.kind == "tool_removal") && lacks("inline-tools-") {
			return invalid("messages.%d: Input tag '%s' found using 'type' does not match any of the expected tags", p.message, p.kind)
		}
	}
	for _, field := range []string{"temperature", "top_p", "top_k"} {
		if r.fields[field].Exists() && r.Header.Get("Anthropic-Version") >= "2026-10-21" {
			return extra(field)
		}
	}
	return nil
}

func (s *Server) checkTemplate(r *Request) error {
	if !s.config.Alternate {
		return nil
	}
	for i, m := range r.Messages {
		switch {
		case m.Role == "system" || m.Role == "developer":
			return invalid("System message must be at the beginning.")
		case i == 0 && m.Role != "user", i > 0 && m.Role != "tool" && m.Role == r.Messages[i-1].Role:
			return invalid("Conversation roles must alternate user/assistant/user/assistant/...")
		}
	}
	return nil
}

const responsesOverflow = "Your input exceeds the context window of this model. Please adjust your input and try again."

func (s *Server) checkWindow(r *Request) error {
	switch limit := s.config.ContextTokens; {
	case limit == 0 || r.Tokens <= limit || r.Counting:
		return nil
	case s.config.Overflow != nil:
		return s.config.Overflow
	case r.API == "anthropic":
		return invalid("prompt is too long: %d tokens > %d maximum", r.Tokens, limit)
	case r.API == "gemini":
		return invalid("The input token count (%d) exceeds the maximum number of tokens allowed (%d).", r.Tokens, limit)
	case r.API == "chat":
		return invalid("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens. Please reduce the length of the messages.", limit, r.Tokens)
	}
	return invalid(responsesOverflow)
}

func (s *Server) refuse(w http.ResponseWriter, r *Request, e *Error) {
	if e.Message == responsesOverflow && r.Stream {
		out := s.startResponses(r)
		out.fail(e.code(), e.Message)
		stream(w, out.events, Reply{})
		return
	}
	writeJSON(w, e.Status, e.body(r.API))
}

var anthropicErrorTypes = map[int]string{
	400: "invalid_request_error", 401: "authentication_error", 403: "permission_error", 404: "not_found_error",
	413: "request_too_large", 415: "invalid_request_error", 429: "rate_limit_error", 529: "overloaded_error",
}

// code is OpenAI's code for the error, or "".
func (e *Error) code() string {
	switch {
	case e.Message == responsesOverflow, strings.Contains(e.Message, "maximum context length"):
		return "context_length_exceeded"
	case strings.Contains(e.Message, "encrypted content"):
		return "invalid_encrypted_content"
	case e.Status == http.StatusUnauthorized:
		return "invalid_api_key"
	case e.Status == http.StatusTooManyRequests:
		return "rate_limit_exceeded"
	case e.Status >= http.StatusInternalServerError:
		return "server_error"
	}
	return ""
}

func (e *Error) body(api string) json.RawMessage {
	if api == "gemini" {
		return e.geminiBody()
	}
	if api == "anthropic" {
		kind, known := anthropicErrorTypes[e.Status]
		if !known {
			kind = "api_error"
		}
		return jsonf(`{"type":"error","error":{"type":%s,"message":%s},"request_id":"req_fake"}`, kind, e.Message)
	}
	kind := "invalid_request_error"
	if e.Status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return jsonf(`{"error":{"message":%s,"type":%s,"param":null,"code":%s}}`, e.Message, kind, orNull(e.code()))
}
