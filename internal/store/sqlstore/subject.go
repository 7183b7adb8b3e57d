package sqlstore

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
)

// A purged event may come back under another id: on a new branch, or from a
// transcript after the proxy saw it. What tells it from others depends on the event.
//
//   - A long text is known by itself, wherever it stands.
//   - A picture or a document is known by its message's digest, since many share a caption.
//   - A short text, such as "ok", is known by its place: its id, or what it follows.

// A shorter text turns up by chance, inside others and on its own.
const leastQuotedBytes = 24

// subject is what a tombstone stands for, within one session.
type subject struct{ kind, value string }

// somePurged spares the sessions without it a lookup for each event.
var somePurged = subject{kind: "events"}

func wholeSession(how string) subject { return subject{"session", how} }

func spillFileOf(callID string) subject { return subject{"spill-file", callID} }

// textSubject is the same however a client spaces a text or orders a call's keys.
func textSubject(text string) subject {
	data := []byte(strings.TrimSpace(text))
	sum, err := rawjson.Hash(data)
	if err != nil {
		sum = sha256.Sum256(data)
	}
	return subject{"text", string(sum[:])}
}

// identity holds the ways to know an event again.
type identity struct {
	text    subject // stands for every event with that text; earlier versions buried any text so
	caption subject // stands for those that have that text and no picture or document
	long    bool
	media   bool

	own   []subject // stand for this event alone
	place []subject // stand for a short text by what it follows
}

// pictured reports whether event i holds a picture or a document, or is the caption
// of one. A result holds both, but in a message they are separate events.
func pictured(e *transcript.Entry, i int) bool {
	return e.Events[i].HasMedia() || e.Events[i].Kind == transcript.Message && slices.ContainsFunc(e.Events, isAttachment)
}

// isAttachment also holds for a purged part of a message, which may have been a picture.
func isAttachment(ev transcript.Event) bool {
	return ev.Kind == transcript.Message && (ev.HasMedia() || ev.Purged)
}

// identify describes event i. Before is the entry of the conversation that e follows, or nil.
func identify(e *transcript.Entry, i int, before *transcript.Entry) identity {
	ev := &e.Events[i]
	text := readable(ev.Text)
	id := identity{text: textSubject(ev.Text), long: len(text) >= leastQuotedBytes, media: pictured(e, i)}
	id.caption = subject{"caption", id.text.value}
	switch {
	case text == "" || id.media:
		id.own = append(id.own, subject{"content", string(binary.AppendUvarint(e.Digest[:], uint64(i)))})
	case !id.long:
		id.own = append(id.own, subject{"event", string(ev.ID[:])})
		here := id.text.value + string(ev.Kind) + "\x00" + ev.CallID + "\x00"
		if before == nil {
			id.place = []subject{{"first", here}}
			break
		}
		// The digest outlasts a purge of what came before, and the text a client's rewording.
		id.place = []subject{{"after-entry", here + string(before.Digest[:])}}
		if last := before.Events[len(before.Events)-1].Text; last != "" {
			id.place = append(id.place, subject{"after-text", here + textSubject(last).value})
		}
	}
	if e.Reply == transcript.SpillFile {
		id.own = append(id.own, spillFileOf(ev.CallID))
	}
	// A transcript and a request may word one result differently. Only long ids
	// are random: others are counted, as in call_1 and functions.shell:1.
	const leastRandomBytes = 24
	random := len(ev.CallID) >= leastRandomBytes && !strings.Contains(ev.CallID, ":")
	if random || ev.Kind == transcript.Other && ev.CallID != "" {
		id.own = append(id.own, subject{string(ev.Kind), ev.CallID})
	}
	return id
}

// buried gives the subjects that a purge of the event leaves, apart from its place.
func (id identity) buried() []subject {
	switch {
	case id.long && id.media:
		return append([]subject{id.caption}, id.own...)
	case id.long:
		return append([]subject{id.text}, id.own...)
	}
	return id.own
}

// covered gives the subjects of which any keeps the event out, apart from its place.
func (id identity) covered() []subject {
	if id.media {
		return append([]subject{id.text}, id.own...)
	}
	return append([]subject{id.text, id.caption}, id.own...)
}

// lineage finds the entries that others follow.
type lineage struct {
	known map[transcript.ID]*transcript.Entry
	fetch func(transcript.ID) *transcript.Entry // one that is not known, or nil; may itself be nil
}

func lineageOf(entries []*transcript.Entry) lineage {
	l := lineage{known: make(map[transcript.ID]*transcript.Entry, len(entries))}
	for _, e := range entries {
		l.known[e.ID] = e
	}
	return l
}

// before gives the nearest ancestor of e that is not bookkeeping, or nil.
func (l lineage) before(e *transcript.Entry) *transcript.Entry {
	// A damaged store could hold a cycle.
	for steps := 0; !e.Parent.IsZero() && steps <= len(l.known); steps++ {
		parent := l.known[e.Parent]
		if parent == nil && l.fetch != nil {
			parent = l.fetch(e.Parent)
		}
		if parent == nil {
			break
		}
		l.known[parent.ID] = parent
		if !parent.Bookkeeping() {
			return parent
		}
		e = parent
	}
	return nil
}

// follows reports whether test holds for an ancestor of e.
func (l lineage) follows(e *transcript.Entry, test func(*transcript.Entry) bool) bool {
	for steps := 0; steps <= len(l.known); steps++ {
		e = l.before(e)
		if e == nil || test(e) {
			return e != nil
		}
	}
	return false
}
