package unelide

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/recall/evidence"
)

// A Scope says whose earlier sessions count as evidence. Only the host sets it:
// a model can narrow it, but never widen it.
type Scope struct {
	// Agent and Repo are required. They are names of your choice, or those of
	// imported sessions as the unelide command's "sessions" prints them.
	Agent, Repo string

	// AllAgents counts other agents' sessions in Repo too.
	AllAgents bool
}

// Evidence asks what the earlier sessions in [Options.Evidence] tried. It only
// reads, and may be called before the first message is appended.
//
// The trigger is the reason for asking: "repeated_replan", "exhausted_hypotheses",
// "handoff" or "operator". The command, if not empty, is one that you mean to run,
// and the packet says how it ended before.
//
// The packet is for the model, and the receipt is safe to publish. They are the
// two members that "unelide evidence --json" prints. The error is [ErrNotFound]
// if no session at all, this one included, is stored in the scope.
func (s *Session) Evidence(ctx context.Context, query, trigger, command string) (packet, receipt json.RawMessage, err error) {
	answer, err := s.inner.Evidence(ctx, evidence.Request{Query: query, Trigger: trigger, Command: command})
	if err != nil {
		return nil, nil, public(err)
	}
	return plainJSON(answer.Packet), plainJSON(answer.Receipt), nil
}

// plainJSON leaves <, > and & as they are, since a model reads it.
func plainJSON(value any) json.RawMessage {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(value) // plain fields cannot fail
	return bytes.TrimSpace(b.Bytes())
}

func (s *Scope) validate() error {
	if s != nil && (strings.TrimSpace(s.Agent) == "" || strings.TrimSpace(s.Repo) == "") {
		return errors.New("the scope in Evidence needs an Agent and a Repo")
	}
	return nil
}

func (s *Scope) access() engine.EvidenceAccess {
	switch {
	case s == nil:
		return engine.NoEvidence
	case s.AllAgents:
		return engine.EveryonesEvidence
	}
	return engine.OwnEvidence
}
