package unelide

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/wire"
)

// A Tool is one that a session answers. Its fields suit any framework, and it
// encodes to JSON as a definition in the session's format.
type Tool struct {
	Name        string          // as the model calls it
	Description string          // for the model
	Schema      json.RawMessage // the JSON Schema of its arguments

	session *Session
}

// MarshalJSON gives the definition in the format of the tool's session. Without
// one it gives the members name, description and parameters.
func (t Tool) MarshalJSON() ([]byte, error) {
	if err := json.Unmarshal(t.Schema, &struct{}{}); err != nil {
		return nil, public(err)
	}
	tool := wire.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema}
	if t.session == nil {
		return tool.Define(rawjson.Object{}, "parameters").Raw, nil
	}
	return t.session.inner.Define(tool), nil
}

// Tools gives the tools to offer the model beside your own: history_search and
// history_read; in [ModeNotes] notes_write, notes_read and new_context; and with
// [Options.Evidence] history_evidence.
func (s *Session) Tools() []Tool {
	var tools []Tool
	for _, tool := range s.inner.Tools() {
		tools = append(tools, Tool{tool.Name, tool.Description, tool.Schema, s})
	}
	return tools
}

// Handles reports whether name is one of [Session.Tools].
func (s *Session) Handles(name string) bool {
	return slices.ContainsFunc(s.inner.Tools(), func(tool wire.Tool) bool { return tool.Name == name })
}

// Call answers the model's call to one of [Session.Tools], given its JSON
// arguments. Append the model's reply first, and afterwards the answer as the
// call's result. The text of an error is fit to be a failed result.
//
// It gives text alone. [Session.Answer] also returns pictures and documents.
func (s *Session) Call(ctx context.Context, name string, arguments []byte) (string, error) {
	text, err := s.inner.Call(ctx, name, arguments)
	return text, public(err)
}

// Answer answers all of the last reply's calls to [Session.Tools], and appends the
// results, with the pictures and documents of what was read. A call that fails gets
// a failed result. Append the results of your own tools first: it fails with
// [ErrInvalid] while one of those is missing. With no call waiting it does nothing.
func (s *Session) Answer(ctx context.Context) error { return public(s.inner.Answer(ctx)) }

// An Event is one message, tool call or tool result, with secrets redacted.
type Event struct {
	Ref     string  // names it for good, in any store
	Text    string  // all of it from Read, and a snippet from Search
	Outcome Outcome // empty unless it is a result
}

// Search finds at most limit of the session's events, folded or not, the best
// first. The query is words, parts of names, or a "phrase". A limit of zero means
// 10, and the most is 1,000.
func (s *Session) Search(ctx context.Context, query string, limit int) ([]Event, error) {
	r, err := s.inner.Reader(ctx)
	if err != nil {
		return nil, public(err)
	}
	r.PageChars = math.MaxInt // the limit is the only bound
	hits, err := r.Search(ctx, recall.SearchRequest{Query: query, Limit: limit})
	var events []Event
	for _, hit := range hits.Hits {
		events = append(events, Event{string(hit.Ref), hit.Snippet, Outcome(hit.Outcome)})
	}
	return events, public(err)
}

// Read gives the whole of one of the session's events. It fails with
// [ErrNotFound], [ErrExpired] or [ErrPurged] if that cannot be read.
func (s *Session) Read(ctx context.Context, ref string) (Event, error) {
	r, err := s.inner.Reader(ctx)
	if err != nil {
		return Event{}, public(err)
	}
	page, err := r.Read(ctx, recall.ReadRequest{Ref: ref, All: true})
	return Event{string(page.Ref), page.Text, Outcome(page.Outcome)}, public(err)
}
