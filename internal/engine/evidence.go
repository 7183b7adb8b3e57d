package engine

import (
	"context"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/evidence"
)

// EvidenceAccess says whose earlier sessions an agent may draw on.
type EvidenceAccess string

// The kinds of access. The zero value is NoEvidence.
const (
	NoEvidence        EvidenceAccess = "off"
	OwnEvidence       EvidenceAccess = "on"
	EveryonesEvidence EvidenceAccess = "all-agents"
)

// On reports whether agents get the tool.
func (a EvidenceAccess) On() bool { return a == OwnEvidence || a == EveryonesEvidence }

// Pending counts, by agent, the local user's transcripts that are not imported
// yet. It stands above the engine, so the program sets it.
type Pending func(context.Context) (map[string]int, error)

// SetPending lets evidence say when the index is stale. Call it before any request.
func (e *Engine) SetPending(p Pending) { e.pending = p }

// SetEvidenceProvider takes evidence from p, and not from the store. Call it before any request.
func (e *Engine) SetEvidenceProvider(p evidence.Provider) { e.provider = p }

// Evidence answers within scope.
func (e *Engine) Evidence(scope evidence.Scope) evidence.Source {
	s := evidence.Source{Store: e.store, Scope: scope, Provider: e.provider}
	if scope.Owner == "" {
		s.Pending = e.pending
	}
	return s
}

// WithEvidence lets r answer history_evidence for the first session in its scope, if access allows.
func (e *Engine) WithEvidence(r recall.Reader, access EvidenceAccess) recall.Reader {
	if access.On() {
		scope := evidence.Scope{Owner: r.Scope.Owner, AllAgents: access == EveryonesEvidence}
		if len(r.Scope.Sessions) > 0 {
			scope.Asking = r.Scope.Sessions[0]
		}
		source := e.Evidence(scope)
		source.Allow = r.Allow
		r.Earlier = source
	}
	return r
}

// Tools gives the tools that go with a mode and an access.
func Tools(withNotes bool, access EvidenceAccess) []recall.Tool {
	tools := recall.ToolsFor(withNotes)
	if access.On() {
		tools = append(tools, recall.Evidence)
	}
	return tools
}
