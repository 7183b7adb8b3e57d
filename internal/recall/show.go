package recall

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/transcript"
)

// Shown is a conversation, or a stretch of one, for a person to read.
type Shown struct {
	Session string         `json:"session"`
	Title   string         `json:"title"`
	Agent   string         `json:"agent"`
	Repo    string         `json:"repo"`
	Focus   transcript.Ref `json:"focus,omitempty"` // the event that was asked for
	Before  int            `json:"turns_before"`    // left out
	After   int            `json:"turns_after"`
	Events  []ShownEvent   `json:"events"`
}

// ShownEvent is an event with all of its text, redacted.
type ShownEvent struct {
	About
	Text   string `json:"text"`
	Images int    `json:"images,omitempty"`
}

// Live gives the session that an id or a unique prefix names, unless it has expired.
func (r Reader) Live(ctx context.Context, id string) (store.SessionInfo, error) {
	family, err := r.Family(ctx, id)
	if err != nil {
		return store.SessionInfo{}, err
	}
	if family[0].Expired(time.Now()) {
		return store.SessionInfo{}, fmt.Errorf("%w session %s: it is past its retention", transcript.ErrExpired, quote(id))
	}
	return family[0], nil
}

// ShowSession gives a session's live path.
func (r Reader) ShowSession(ctx context.Context, id string) (Shown, error) {
	s, err := r.Live(ctx, id)
	if err != nil {
		return Shown{}, err
	}
	log, err := r.log(ctx, s.ID)
	if err != nil {
		return Shown{}, err
	}
	return r.shown(ctx, s, turnsTo(log, s.Leaf))
}

// ShowAround gives an event's turn, and so many turns on each side of it.
func (r Reader) ShowAround(ctx context.Context, ref transcript.Ref, turns int) (Shown, error) {
	found, err := r.event(ctx, ref)
	if err != nil {
		return Shown{}, err
	}
	s, err := r.Live(ctx, found.Session)
	if err != nil {
		return Shown{}, err
	}
	log, err := r.log(ctx, s.ID)
	if err != nil {
		return Shown{}, err
	}
	holds := func(e *transcript.Entry) bool { return e.ID == found.Entry }
	path := turnsTo(log, s.Leaf)
	if !slices.ContainsFunc(path, holds) {
		path = turnsTo(log, lastDescendant(log, found.Entry))
	}
	at := slices.IndexFunc(path, holds)
	turns = min(turns, len(path))
	from, to := max(0, at-turns), min(len(path), at+turns+1)
	shown, err := r.shown(ctx, s, path[from:to])
	shown.Focus, shown.Before, shown.After = found.Ref, from, len(path)-to
	return shown, err
}

func (r Reader) log(ctx context.Context, session string) (log []*transcript.Entry, err error) {
	for e, err := range r.Store.Entries(ctx, r.Scope.Owner, session) {
		if err != nil {
			return nil, err
		}
		e.Raw, e.Wire = nil, nil
		log = append(log, e)
	}
	return log, nil
}

func turnsTo(log []*transcript.Entry, leaf transcript.ID) []*transcript.Entry {
	return slices.DeleteFunc(transcript.PathTo(log, leaf), (*transcript.Entry).Bookkeeping)
}

// lastDescendant gives the end of the branch that went on longest after an entry.
func lastDescendant(log []*transcript.Entry, id transcript.ID) transcript.ID {
	under := map[transcript.ID]bool{id: true}
	for _, e := range log {
		if under[e.Parent] && !e.Bookkeeping() && e.Reply != transcript.SpillFile {
			under[e.ID], id = true, e.ID
		}
	}
	return id
}

func (r Reader) shown(ctx context.Context, s store.SessionInfo, path []*transcript.Entry) (Shown, error) {
	title, err := r.Title(ctx, s)
	shown := Shown{Session: s.ID, Title: title, Agent: redact.Text(s.Agent), Repo: redact.Text(s.Repo), Events: []ShownEvent{}}
	for _, e := range path {
		for _, ev := range e.Events {
			if ev.Kind == transcript.Thinking && ev.Text == "" || r.denied(ctx, s.ID, ev.Ref) {
				continue
			}
			found := store.Found{Event: ev, Session: s.ID, Role: e.Role, Time: e.Time}
			if ev.Kind == transcript.Result {
				found.Role = transcript.Tool
			}
			if ev.Purged {
				ev.Text = transcript.PurgedText
			}
			shown.Events = append(shown.Events, ShownEvent{about(found), redact.Text(ev.Text), ev.Images})
		}
	}
	return shown, err
}
