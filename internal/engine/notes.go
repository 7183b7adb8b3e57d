package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/transcript"
)

// earlyNote marks, as its Reply, a call to notes_write that reached us through
// MCP before the client's history did. It hangs beside the live path.
const earlyNote = "unelide:note"

// withEarlyNotes gives the live path with those calls in place, unless the
// client's own copy has arrived since.
func (l *log) withEarlyNotes() (path []*transcript.Entry, last transcript.ID) {
	// Calls that are made at once have one parent, so they go in the order stored.
	early := map[transcript.ID][]*transcript.Entry{} // by the client's entry that they follow
	follows := map[transcript.ID]transcript.ID{}
	for _, e := range l.entries {
		if e.Reply == earlyNote {
			at := cmp.Or(follows[e.Parent], e.Parent)
			follows[e.ID], early[at] = at, append(early[at], e)
		}
	}
	live := transcript.PathTo(l.entries, l.info.Leaf)
	for i, e := range live {
		path, last = append(path, e), e.ID
		// The proxy sees every reply, so a call that is not in the next one was abandoned.
		if l.info.Source.Format == "" && i < len(live)-1 {
			continue
		}
		for _, note := range early[e.ID] {
			last = note.ID
			if !slices.ContainsFunc(live[i+1:], sameWrite(note.Events[0])) {
				path = append(path, note)
			}
		}
	}
	return path, last
}

func sameWrite(call transcript.Event) func(*transcript.Entry) bool {
	what := func(ev transcript.Event) [2]string {
		return [2]string{gjson.Get(ev.Text, "name").Str, gjson.Get(ev.Text, "text").Str}
	}
	return func(e *transcript.Entry) bool {
		return slices.ContainsFunc(e.Events, func(ev transcript.Event) bool {
			return ev.Kind == transcript.Call && clients.Is(ev.Tool, notes.WriteTool) && what(ev) == what(call)
		})
	}
}

// WithNotes lets r answer the notes tools for a caller outside the conversation,
// such as an MCP server. They belong to the first session in r's scope.
func (e *Engine) WithNotes(r recall.Reader) recall.Reader {
	owner := r.Scope.Owner
	var session string
	var parent transcript.ID
	r.Notes = func(ctx context.Context) (*notes.Book, error) {
		if len(r.Scope.Sessions) == 0 {
			return nil, errors.New("this conversation is not stored, so it can have no notes: send it through the proxy, or import it")
		}
		session = r.Scope.Sessions[0]
		l, err := e.loadLog(ctx, owner, session)
		if err != nil {
			return nil, err
		}
		if l.info.Expired(time.Now()) {
			return nil, transcript.ErrExpired
		}
		var path []*transcript.Entry
		path, parent = l.withEarlyNotes()
		return notes.Of(path), nil
	}
	r.KeepNote = func(ctx context.Context, arguments []byte) error {
		entry := &transcript.Entry{
			Role: transcript.Assistant, Reply: earlyNote, Raw: arguments, Digest: sha256.Sum256(arguments), Time: time.Now(),
			Events: []transcript.Event{{Kind: transcript.Call, Tool: notes.WriteTool, Text: string(arguments)}},
		}
		entry.Seal(session, parent)
		_, err := e.store.Append(ctx, transcript.Session{Owner: owner, ID: session}, []*transcript.Entry{entry})
		return err
	}
	return r
}
