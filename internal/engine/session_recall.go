package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/evidence"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// Tools gives the tools that Call answers.
func (s *Session) Tools() []wire.Tool { return s.options.tools() }

// Define gives a tool's definition in the session's format.
func (s *Session) Define(tool wire.Tool) []byte {
	return rawjson.AsArray(s.blank.With(nil, tool).Tools)[0]
}

// Reader sees the session and its sub-agents, as far as the host allows.
func (s *Session) Reader(ctx context.Context) (recall.Reader, error) {
	c, done := s.engine.open(s.id.Owner, s.id.Session)
	defer done()
	return c.reader(ctx, transcript.ID{}, &s.options)
}

// Evidence asks the earlier sessions of the session's agent and repository.
func (s *Session) Evidence(ctx context.Context, req evidence.Request) (evidence.Answer, error) {
	if !s.options.Evidence.On() {
		return evidence.Answer{}, invalid("call", errors.New("evidence is off: name its scope in the options"))
	}
	source, err := s.earlier(ctx)
	if err != nil {
		return evidence.Answer{}, err
	}
	return source.Ask(ctx, req)
}

// earlier works before the session is stored, which is when a handoff asks.
func (s *Session) earlier(ctx context.Context) (source evidence.Source, err error) {
	source = s.engine.Evidence(evidence.Scope{
		Owner: s.id.Owner, Agent: s.id.Agent, Repo: s.id.Repo, AllAgents: s.options.Evidence == EveryonesEvidence,
	})
	source.Allow = s.options.Allow
	err = s.step(ctx, func(*Conversation) error {
		if len(s.path.Entries()) > 0 {
			source.Scope.Asking = s.id.Session
		}
		return nil
	}, nil)
	return source, err
}

// Call answers the model's call to one of Tools.
func (s *Session) Call(ctx context.Context, name string, arguments []byte) (string, error) {
	r, err := s.readerFor(ctx, name, arguments)
	if err != nil {
		return "", err
	}
	return r.Call(ctx, name, arguments)
}

// readerFor gives the reader that answers one call.
func (s *Session) readerFor(ctx context.Context, name string, arguments []byte) (recall.Reader, error) {
	r, err := s.Reader(ctx)
	if err != nil {
		return r, err
	}
	if s.options.Evidence.On() {
		r.Earlier, err = s.earlier(ctx)
		if err != nil {
			return r, err
		}
	}
	err = s.step(ctx, func(*Conversation) error {
		t := s.tail()
		r.PageChars = pageChars(s.options.Settings.Budget-s.fixed, len(t.waiting))
		r.MediaTokens = mediaTokens(s.options.Settings.Budget-s.fixed, len(t.waiting))
		if s.options.Settings.Mode != plan.Notes {
			return nil
		}
		written, found := s.writesBefore(t, name, arguments)
		if !found && (clients.Is(name, notes.WriteTool) || clients.Is(name, notes.ResetTool)) {
			return invalid("call", errors.New("it takes effect in the log, so append the reply that makes it first"))
		}
		r.Notes = func(context.Context) (*notes.Book, error) { return notes.Of(written), nil }
		return nil
	}, nil)
	return r, err
}

// writesBefore gives the writes of notes that precede a waiting call, or all of
// them if no such call waits.
func (s *Session) writesBefore(t *tail, name string, arguments []byte) (written []*transcript.Entry, found bool) {
	sum, _ := rawjson.Hash(arguments) // arguments that are no JSON match each other, and are refused later
	at := slices.IndexFunc(t.waiting, func(call waitingCall) bool {
		other, _ := rawjson.Hash([]byte(call.Text))
		return call.Tool == name && (other == sum || clients.Is(name, notes.ResetTool))
	})
	if at < 0 {
		return slices.Clone(s.writes), false
	}
	written = slices.DeleteFunc(slices.Clone(s.writes), func(e *transcript.Entry) bool { return slices.Contains(t.entries, e) })
	newest, passed := &transcript.Entry{}, false
	for _, e := range t.entries {
		for _, ev := range e.Events {
			passed = passed || ev.ID == t.waiting[at].ID
			if !passed || ev.Kind == transcript.Result {
				newest.Events = append(newest.Events, ev)
			}
		}
	}
	return append(written, newest), true
}
