package source

import (
	"crypto/sha256"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/client"
	"github.com/unelide/unelide/internal/transcript"
)

// draft is a transcript whose entries have no ids yet. A format adds each
// record in file order, and places it by what came before alone, so that a
// longer version of the file gives the same ids.
type draft struct {
	Transcript
	name      string // of the file, as given to Read
	nodes     []*node
	tip       *node  // the end of the live conversation; nil at the root
	folder    string // the working folder from here on
	subagents []*draft
}

// node is an entry and its place in the conversation.
type node struct {
	*transcript.Entry
	parent *node // nil at the root and for bookkeeping
	depth  int   // conversation entries from the root up to and including this one
	line   int
}

// length is the number of entries on the path that ends at n.
func (n *node) length() int {
	if n == nil {
		return 0
	}
	return n.depth
}

// say continues the conversation from the tip with e, which was read from rec.
func (d *draft) say(rec record, e *transcript.Entry) *node {
	n := d.add(rec, e)
	n.parent, n.depth = d.tip, d.tip.length()+1
	d.tip = n
	return n
}

// keep adds rec as bookkeeping.
func (d *draft) keep(rec record) {
	if rec.damage != "" {
		d.Problems = append(d.Problems, Problem{rec.line, rec.damage})
	}
	d.add(rec, newEntry("", transcript.Event{Kind: transcript.Other}))
}

// keepDamaged keeps a record that is valid JSON but lacks what its type needs.
func (d *draft) keepDamaged(rec record, cause string) {
	rec.damage = cause
	d.keep(rec)
}

// keepOther keeps a record that is no part of the conversation, and counts it
// if its type is not known.
func (d *draft) keepOther(rec record, known bool) {
	if !known && rec.damage == "" {
		d.Unknown++
	}
	d.keep(rec)
}

func (d *draft) add(rec record, e *transcript.Entry) *node {
	e.Raw, e.Folder, e.Time = rec.raw, d.folder, rec.fields.time("timestamp")
	if d.Client || e.Bookkeeping() {
		e.Digest = sha256.Sum256(rec.raw)
	}
	d.sawTime(e.Time)
	n := &node{Entry: e, line: rec.line}
	d.nodes = append(d.nodes, n)
	return n
}

func (d *draft) sawTime(t time.Time) {
	s := &d.Session
	if !t.IsZero() && (s.Started.IsZero() || t.Before(s.Started)) {
		s.Started = t
	}
	if t.After(s.Updated) {
		s.Updated = t
	}
}

// enter notes the working folder. The session's own is the first.
func (d *draft) enter(folder string) {
	update(&d.folder, folder)
	if d.Session.Folder == "" {
		d.Session.Folder = folder
	}
}

// subagent starts the draft of a conversation that the client wrote inline.
func (d *draft) subagent() *draft {
	sub := &draft{}
	sub.Client, sub.Session.Agent = d.Client, d.Session.Agent
	d.subagents = append(d.subagents, sub)
	return sub
}

// update sets a field unless the value is missing.
func update(field *string, value string) {
	if value != "" {
		*field = value
	}
}

func newEntry(role transcript.Role, events ...transcript.Event) *transcript.Entry {
	return &transcript.Entry{Role: role, Events: events}
}

// userText is a message in the user's role that has no wire form.
func userText(origin transcript.Origin, text string) *transcript.Entry {
	return newEntry(transcript.User, transcript.Event{Kind: transcript.Message, Origin: origin, Text: text})
}

// compaction is the client's own compaction, which kept so many entries before it.
func compaction(summary string, kept int) *transcript.Entry {
	if summary == "" {
		summary = "[The client compacted its history here. Its summary cannot be read.]"
	}
	e := userText(transcript.Summary, summary)
	e.Compacts, e.Kept = true, max(kept, 0)
	return e
}

// setOrigin says who wrote the entry's messages.
func setOrigin(e *transcript.Entry, origin transcript.Origin) {
	for i := range e.Events {
		if e.Events[i].Kind == transcript.Message {
			e.Events[i].Origin = origin
		}
	}
}

// firstEvent gives the entry's first event of a kind, or nil.
func firstEvent(e *transcript.Entry, kind transcript.Kind) *transcript.Event {
	for i := range e.Events {
		if e.Events[i].Kind == kind {
			return &e.Events[i]
		}
	}
	return nil
}

// originOf says who wrote a message in the user's role, ahead of sealing. It is
// Typed if any part of the message is.
func originOf(e *transcript.Entry) transcript.Origin {
	probe := *e
	probe.Events = slices.Clone(e.Events)
	new(client.Tracker).Annotate(&probe)
	var origin transcript.Origin
	for i := range probe.Events {
		if origin != transcript.Typed {
			origin = probe.Events[i].Origin
		}
	}
	return origin
}
