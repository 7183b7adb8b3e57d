package source

import (
	"crypto/sha256"
	"strconv"
	"time"

	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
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

// sayContent adds a message whose content is a string or a list of blocks.
func (d *draft) sayContent(rec record, role transcript.Role, origin transcript.Origin, content []byte) {
	message := codec.Whole(transcript.Message, content)
	message.Origin = origin
	d.say(rec, newEntry(role, message))
}

// sayResult adds a result, and gives it for the caller to complete.
func (d *draft) sayResult(rec record, callID string, content []byte) *transcript.Event {
	result := codec.Whole(transcript.Result, content)
	result.CallID = callID
	return &d.say(rec, newEntry(transcript.Tool, result)).Events[0]
}

// answer adds the model's events as part of the named reply. A reply that says
// nothing is bookkeeping.
func (d *draft) answer(rec record, reply string, events ...transcript.Event) {
	if len(events) == 0 {
		d.keep(rec)
		return
	}
	d.say(rec, newEntry(transcript.Assistant, events...)).Reply = reply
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

// dateLast dates the latest entry by a number of units since 1970, if there is one.
func (d *draft) dateLast(number []byte, unit time.Duration) {
	n, err := strconv.ParseFloat(string(number), 64)
	if ms := n * float64(unit/time.Millisecond); err == nil && ms > 0 && ms < 1e14 {
		last := d.nodes[len(d.nodes)-1]
		last.Time = time.UnixMilli(int64(ms)).UTC()
		d.sawTime(last.Time)
	}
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
