// Package evidence answers "did we try this already?" from an agent's earlier
// sessions in one repository. It only reads, and it fails closed: whatever it
// cannot resolve is an error, never a wider search.
//
// Start at [Source.Ask]. Its types are the JSON of every way in.
package evidence

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/transcript"
)

// ErrScope marks a scope that cannot be resolved.
var ErrScope = errors.New("no scope for evidence")

// Triggers are the reasons for which evidence may be asked.
var Triggers = []string{"repeated_replan", "exhausted_hypotheses", "handoff", "operator"}

// The bounds of a request.
const (
	DefaultChars    = 4_000
	LeastChars      = 600
	DefaultSessions = 30
	mostQueryBytes  = 64 << 10
)

// Request is what the asker chooses. It can narrow the scope, never widen it.
type Request struct {
	Query   string `json:"query"`
	Trigger string `json:"trigger"`
	Command string `json:"command,omitempty"` // one that the asker means to run
	Session string `json:"session,omitempty"` // only this one of the sessions in scope
}

func (r Request) validate() error {
	switch {
	case !slices.Contains(Triggers, r.Trigger):
		return fmt.Errorf("%w trigger: use %s", recall.ErrInvalid, strings.Join(Triggers, ", "))
	case strings.TrimSpace(r.Query) == "":
		return fmt.Errorf("%w query: it is empty", recall.ErrInvalid)
	case len(r.Query)+len(r.Command) > mostQueryBytes:
		return fmt.Errorf("%w query: with its command it is over %d bytes", recall.ErrInvalid, mostQueryBytes)
	}
	return nil
}

// Answer is a packet for the asker, and a receipt for anyone.
type Answer struct {
	Packet  Packet  `json:"packet"`
	Receipt Receipt `json:"receipt"`
}

// Limits are what packet and receipt both say of themselves.
type Limits struct {
	Freshness    Freshness `json:"freshness"`
	Truncated    bool      `json:"truncated"`
	OmittedCount int       `json:"omitted_count"` // items that matched and did not fit

	// Both are always false: evidence permits nothing, and changes nothing.
	GrantsNewActionAuthority bool `json:"grants_new_action_authority"`
	ExternalWritesPerformed  bool `json:"external_writes_performed"`
}

// Freshness says how much of the history the answer could draw on.
type Freshness struct {
	Status             string `json:"status"` // fresh, stale or incomplete
	PendingTranscripts int    `json:"pending_transcripts"`
	SessionsLeftOut    int    `json:"sessions_left_out"` // older ones, and expired ones
}

// Packet is the evidence. Its JSON fits the source's bound.
type Packet struct {
	Found   bool     `json:"found"`
	Note    string   `json:"note,omitempty"`
	Command *Verdict `json:"command,omitempty"`
	Items   []Item   `json:"items"`
	Limits
}

// Verdict says how a proposed command last ended.
type Verdict struct {
	Status   string         `json:"status"`
	Failures int            `json:"failures"`
	Passes   int            `json:"passes"`
	Ref      transcript.Ref `json:"ref,omitempty"`
}

// The statuses of a verdict.
const (
	New          = "new"
	FailedBefore = "failed_before"
	PassedBefore = "passed_before"
	RanBefore    = "ran_before" // but nothing says how it ended
)

// The types of item.
const (
	FailedCommand = "failed_command"
	Fix           = "fix"
	Blocker       = "blocker"
	FilesChanged  = "files_changed"
	Decision      = "decision"
)

// Item is one thing that happened.
type Item struct {
	Type    string            `json:"type"`
	Ref     transcript.Ref    `json:"ref"`
	Session string            `json:"session"`
	Age     string            `json:"age"`
	Outcome transcript.Status `json:"outcome"`
	Count   int               `json:"count,omitempty"` // of failures
	Text    string            `json:"text"`
	Detail  string            `json:"detail,omitempty"`
}

// Receipt shows what was asked and given, and is safe to publish. Its ids and
// digests are keyed to the store, so a guess cannot be checked against them.
type Receipt struct {
	Provider      string       `json:"provider"`
	IndexRevision string       `json:"index_revision"`
	Trigger       string       `json:"trigger"`
	Scope         ReceiptScope `json:"scope"`
	Provenance    []Origin     `json:"provenance"`
	EvidenceTypes []string     `json:"evidence_types"`
	QueryDigest   string       `json:"query_digest"`
	ResultDigest  string       `json:"result_digest"`
	Limits
}

// ReceiptScope describes a scope without naming it.
type ReceiptScope struct {
	Agent     string `json:"agent"`
	Repo      string `json:"repo"`
	AllAgents bool   `json:"all_agents"`
	Sessions  int    `json:"sessions"`
}

// Origin is where an item came from.
type Origin struct {
	Session string `json:"session"`
	Event   string `json:"event"`
	Type    string `json:"type"`
}
