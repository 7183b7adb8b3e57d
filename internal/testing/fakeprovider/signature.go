package fakeprovider

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// issued starts the signatures and encrypted reasoning that a Server makes.
// Others, such as those of a recorded session, cannot be verified and pass.
const issued = "fake."

func seal(texts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", texts))
	return hex.EncodeToString(sum[:8])
}

// A signature records a thinking block's text and where it was produced.
type signature struct {
	text     string // a seal of the thinking
	prefix   string // of the system prompt, the tools and all content but thinking
	previous string // of the signature of the thinking block before
}

func (s signature) String() string {
	return issued + strings.Join([]string{s.text, s.prefix, s.previous, seal(s.text, s.prefix, s.previous)}, ".")
}

func parseSignature(raw string) (s signature, valid bool) {
	if parts := strings.Split(strings.TrimPrefix(raw, issued), "."); len(parts) > 2 {
		s = signature{parts[0], parts[1], parts[2]}
	}
	return s, s.String() == raw
}

func (p piece) isThinking() bool { return p.kind == "thinking" || p.kind == "redacted_thinking" }

// walkThinking visits each thinking block with the signature that it would get
// where it stands, and returns that of a new block, without its text.
func (r *Request) walkThinking(visit func(piece, signature)) signature {
	var tools []string
	for _, p := range r.pieces {
		if p.role == "tools" {
			h := sha256.New()
			hashFields(h, p.fields, strings.TrimSpace)
			tools = append(tools, string(h.Sum(nil)))
		}
	}
	slices.Sort(tools)
	h := sha256.New()
	hashText(h, "tools", strings.Join(tools, ""))
	prefix := func() string { return hex.EncodeToString(h.Sum(nil)[:8]) }
	var previous string
	for _, p := range r.pieces {
		switch {
		case p.isThinking():
			visit(p, signature{seal(p.text), prefix(), previous})
			previous = seal(p.fields["signature"].Str, p.fields["data"].Str)
		case p.role != "tools":
			hashText(h, "role", p.role)
			hashFields(h, p.fields, strings.TrimSpace)
		}
	}
	return signature{prefix: prefix(), previous: previous}
}

// sign returns the signature of thinking that opens the response to r.
func (r *Request) sign(thinking string) string {
	s := r.walkThinking(func(piece, signature) {})
	s.text = seal(thinking)
	return s.String()
}

func (c claude) bindsThinking() bool {
	return c.version >= 55 || (c.family == "fable" || c.family == "mythos") && c.version >= 51
}

func checkSignatures(r *Request) (err error) {
	if !strings.Contains(r.fields["messages"].Raw, issued) {
		return nil
	}
	binds := parseClaude(r.Model).bindsThinking() &&
		r.fields["thinking"].Get("block_binding.prefix_mismatch_behavior").Str != "drop_block"
	lastMessage := -1
	r.walkThinking(func(p piece, want signature) {
		raw := p.fields["signature"].Str
		if err != nil || !strings.HasPrefix(raw, issued) {
			return
		}
		switch got, valid := parseSignature(raw); {
		case !valid:
			err = invalid("messages.%d: Invalid `signature` in `thinking` block", p.message)
		case got.text != want.text, p.message == lastMessage: // each response has one block, so this message joins two
			err = invalid("messages.%d: `thinking` or `redacted_thinking` blocks in an assistant message cannot be modified. These blocks must remain as they were in the original response.", p.message)
		case binds && (got.prefix != want.prefix || want.previous != "" && got.previous != want.previous):
			err = invalid("messages.%d: Invalid `signature` in `thinking` block. The block is bound to a different conversation.", p.message)
		}
		lastMessage = p.message
	})
	return err
}

// A binding ties the items of one response to its reasoning.
type binding struct {
	reasoning string // its id
	following string // the id of the item after it
}

func encrypt(reasoningID string) string { return issued + reasoningID + "." + seal(reasoningID) }

// checkReasoning holds a request to what the Server knows of its own responses.
func (s *Server) checkReasoning(r *Request) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := map[string]bool{}
	for i, p := range r.pieces {
		id, secret := p.fields["id"].Str, p.fields["encrypted_content"].Str
		if rest, ours := strings.CutPrefix(secret, issued); ours && p.kind == "reasoning" {
			if owner, _, _ := strings.Cut(rest, "."); secret != encrypt(owner) || id != "" && id != owner {
				return invalid("The encrypted content for item %s could not be verified.", id)
			}
		}
		seen[id] = true
		switch b, known := s.reasoned[id]; {
		case !known:
		case !seen[b.reasoning] && r.fields["previous_response_id"].Str == "":
			return invalid("Item '%s' of type '%s' was provided without its required 'reasoning' item: '%s'.", id, p.kind, b.reasoning)
		case p.kind == "reasoning" && i+1 < len(r.pieces):
			// Some clients drop the ids of all items but reasoning.
			if next := r.pieces[i+1].fields["id"].Str; next != "" && next != b.following {
				return invalid("Item '%s' of type 'reasoning' was provided without its required following item.", id)
			}
		}
	}
	return nil
}
