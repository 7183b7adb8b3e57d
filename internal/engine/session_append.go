package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// Addition is what a host appends in one step.
type Addition struct {
	Values  [][]byte // each a message or a provider's whole reply; the session keeps them
	Pinned  bool
	Results []Stated
}

// Stated is what the host knows of a result. Empty fields state nothing.
type Stated struct {
	CallID string
	Status transcript.Status
	Handle string
}

// noResult answers a call that the conversation went on without, since
// providers refuse a call that has no result.
const noResult = "[No result was recorded. The call may or may not have run.]"

// Append stores all of an addition or none, and gives its events' refs. A
// reply's usage is put down to the last view.
func (s *Session) Append(ctx context.Context, a Addition) (refs []transcript.Ref, err error) {
	entries, usage, err := s.decode(a.Values)
	if err != nil {
		return nil, err
	}
	err = s.step(ctx, func(c *Conversation) error {
		fresh, err := s.place(entries)
		if err != nil {
			return err
		}
		if err := a.mark(entries); err != nil {
			return err
		}
		if err := c.extend(ctx, s.describe(fresh), fresh); err != nil {
			return err
		}
		s.extend(fresh)
		if v := s.viewed; v != nil {
			v.row.Usage, s.viewed = usage, nil
			weighHistory(&v.row, &v.terms, new(c.known()))
			c.account(ctx, v.row, v.terms, s.options.Log)
		}
		return nil
	}, nil)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		for _, ev := range e.Events {
			refs = append(refs, ev.Ref)
		}
	}
	return refs, nil
}

func (s *Session) decode(values [][]byte) (entries []*transcript.Entry, usage transcript.Usage, err error) {
	for i, value := range values {
		reply, err := wire.Unwrap(s.blank.API, value)
		if err != nil {
			return nil, usage, invalid(fmt.Sprint("message ", i+1), err)
		}
		usage = cmp.Or(usage, reply.Usage)
		for _, message := range reply.Messages {
			e, err := wire.Decode(s.blank.API, message)
			if err != nil {
				return nil, usage, invalid(fmt.Sprint("message ", i+1), err)
			}
			entries = append(entries, e)
		}
	}
	return entries, usage, nil
}

// place seals entries after the path, with a result for each call that they leave behind.
func (s *Session) place(entries []*transcript.Entry) ([]*transcript.Entry, error) {
	t := s.tail()
	known := len(t.entries)
	for i, e := range entries {
		// The host may append a reply's items one by one, but a view in between ends it.
		continues := len(t.entries) > 0 && e.Continues(t.entries[len(t.entries)-1], i > 0 || s.viewed == nil)
		if !continues && !onlyResults(e) {
			if err := t.abandon(e.Events); err != nil {
				return nil, err
			}
		}
		t.add(e)
		for _, ev := range e.Events {
			if ev.Kind == transcript.Result && ev.Call.IsZero() {
				return nil, invalid("result", fmt.Errorf("no call with the id %.80q is waiting for one", ev.CallID))
			}
		}
	}
	return t.entries[known:], nil
}

func (a Addition) mark(entries []*transcript.Entry) error {
	results := map[string]*transcript.Event{}
	for _, e := range entries {
		e.Pinned = a.Pinned
		for i := range e.Events {
			if ev := &e.Events[i]; ev.Kind == transcript.Result {
				results[ev.CallID] = ev
			}
		}
	}
	for _, stated := range a.Results {
		ev := results[stated.CallID]
		if ev == nil {
			return invalid("call id", fmt.Errorf("none of these messages answers %.80q", stated.CallID))
		}
		switch stated.Status {
		case "", ev.Outcome.Status: // an exit code that agrees is worth keeping
		case transcript.OK, transcript.Failed, transcript.Denied, transcript.Unknown:
			ev.Outcome = transcript.Outcome{Status: stated.Status}
		default:
			return invalid("outcome", errors.New("use ok, failed, denied or unknown"))
		}
		ev.Handle = cmp.Or(stated.Handle, ev.Handle)
	}
	return nil
}

// describe gives what the store should say of the session once it has fresh.
func (s *Session) describe(fresh []*transcript.Entry) transcript.Session {
	session := transcript.Session{Agent: s.id.Agent, Repo: s.id.Repo, Leaf: leafOf(fresh)}
	if len(s.path.Entries()) == 0 { // later, it would replace the name of an earlier opening
		session.Agent = cmp.Or(session.Agent, string(s.blank.API))
	}
	if s.viewed != nil {
		session.Model = s.viewed.row.Model
	}
	return session
}

// tail is a copy of the end of the path, from the last reply that may still be
// waiting for results. Growing it changes nothing in the session.
type tail struct {
	session *Session
	entries []*transcript.Entry
	leaf    transcript.ID
	tracker clients.Tracker
	waiting []waitingCall
}

type waitingCall struct {
	*transcript.Event
	in *transcript.Entry
}

func (s *Session) tail() *tail {
	path := s.path.Entries()
	start := len(path)
	for start > 0 && onlyResults(path[start-1]) {
		start--
	}
	if start > 0 && path[start-1].Role == transcript.Assistant {
		start--
		for start > 0 && path[start].Continues(path[start-1], true) {
			start--
		}
	}
	t := &tail{session: s, leaf: leafOf(path)}
	for _, e := range path[start:] {
		t.tracker.Replay(e)
		t.note(e)
	}
	return t
}

func onlyResults(e *transcript.Entry) bool {
	return !slices.ContainsFunc(e.Events, func(ev transcript.Event) bool { return ev.Kind != transcript.Result })
}

func (t *tail) add(e *transcript.Entry) {
	e.Seal(t.session.id.Session, t.leaf)
	t.tracker.Annotate(e)
	t.note(e)
}

func (t *tail) note(e *transcript.Entry) {
	t.entries, t.leaf = append(t.entries, e), e.ID
	for i := range e.Events {
		switch ev := &e.Events[i]; ev.Kind {
		case transcript.Call:
			t.waiting = append(t.waiting, waitingCall{ev, e})
		case transcript.Result:
			t.waiting = slices.DeleteFunc(t.waiting, func(call waitingCall) bool { return call.ID == ev.Call })
		}
	}
}

// abandon answers the waiting calls, apart from those with a result in next.
func (t *tail) abandon(next []transcript.Event) error {
	blank := t.session.blank
	for _, call := range slices.Clone(t.waiting) {
		if slices.ContainsFunc(next, func(ev transcript.Event) bool { return clients.MayAnswer(&ev, call.Event) }) {
			continue
		}
		message, ok := blank.AnswerCall(call.in.Wire, wire.Result{CallID: call.CallID, Tool: call.Tool, Text: noResult})
		if !ok {
			return invalid("history", fmt.Errorf("the call %.80q needs its result first", call.CallID))
		}
		e, err := wire.Decode(blank.API, message)
		if err != nil {
			return err
		}
		t.add(e)
		e.Events[0].Outcome = transcript.Outcome{Status: transcript.Unknown}
	}
	return nil
}
