package fakeprovider

import (
	"encoding/json"
	"slices"
)

// checkDialect applies the rules of a server that copies Chat Completions.
func (s *Server) checkDialect(r *Request) error {
	switch s.config.Dialect {
	case "groq":
		if r.fields["messages"].Get("#.channel|0").Exists() {
			return invalid("'messages' : for 'role:assistant' the following must be satisfied[('messages' : property 'channel' is unsupported)]")
		}
	case "mistral":
		for i, m := range r.Messages {
			if i > 0 && m.Role == "user" && r.Messages[i-1].Role == "tool" {
				return invalid("Unexpected role 'user' after role 'tool'")
			}
		}
	case "old":
		if r.fields["stream_options"].Exists() {
			return invalid("Unrecognized request argument supplied: stream_options")
		}
	}
	return nil
}

// cachedField gives the member of a usage that counts its cached tokens.
func (s *Server) cachedField() string {
	switch s.config.Dialect {
	case "kimi":
		return `"cached_tokens":%s`
	case "deepseek":
		return `"prompt_cache_hit_tokens":%s`
	}
	return `"prompt_tokens_details":{"cached_tokens":%s}`
}

func (s *Server) checkImages(r *Request) error {
	images := 0
	for _, p := range r.pieces {
		images += p.images
	}
	if limit := s.config.MaxImages; limit > 0 && images > limit {
		return invalid("Too much media: 0 document pages + %d images > %d", images, limit)
	}
	return nil
}

// checkIdempotency refuses a key that came before with another body.
func (s *Server) checkIdempotency(r *Request) error {
	key := r.Header.Get("Idempotency-Key")
	if key == "" {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if body, used := s.keyed[key]; used && body != string(r.Body) {
		return invalid("Keys for idempotent requests can only be used with the same parameters they were first used with.")
	}
	s.keyed[key] = string(r.Body)
	return nil
}

// checkChain requires an output for each call of the response that a request adds to.
func (s *Server) checkChain(r *Request) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.awaited[r.fields["previous_response_id"].Str] {
		if !slices.ContainsFunc(r.Messages, func(m Message) bool { return len(m.Results) > 0 && m.Results[0].ID == c.ID }) {
			return invalid("No tool output found for function call %s.", c.ID)
		}
	}
	return nil
}

// iterated gives Anthropic's usage for a prompt that was read once more for each run of a server tool.
func iterated(prompt, runs, output int) json.RawMessage {
	passes := slices.Repeat([]json.RawMessage{jsonf(`{"type":"message","input_tokens":%s}`, prompt)}, runs+1)
	return jsonf(`{"input_tokens":%s,"output_tokens":%s,"iterations":%s}`, prompt*len(passes), output, passes)
}
