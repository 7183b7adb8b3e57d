// Package transcript holds the plain data that every other package shares.
//
// A session's log is a tree of entries. An [Entry] is one unit as its source
// holds it, and is made of one or more [Event] values. A [Record] changes what
// the model is sent, and a [View] is the result.
package transcript

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"
)

// API names a provider's wire format. Package wire knows the names.
type API string

// Role says who an entry speaks as. Bookkeeping has no role.
type Role string

// The roles. Developer messages count as System.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Entry is one unit as its source holds it: a line of a transcript, or a
// message or item of a request. It has at least one event.
type Entry struct {
	ID     ID // also the id of its first event
	Parent ID // zero at the root
	Role   Role
	Events []Event

	Raw    []byte   // the source's exact bytes, without the line ending
	API    API      // the format of Wire, if there is one
	Rules  Rules    // of that format. They are not stored: package wire sets them.
	Wire   []byte   // the part of Raw that is a provider's message or item
	Digest [32]byte // SHA-256 of the canonical content

	Reply  string    // shared by the entries of a reply that the source split
	Folder string    // the working folder, where the source states it
	Time   time.Time // zero where the source has none

	Pinned bool // the host wants it in every view

	// What its bytes tell the provider itself. Like Rules, package wire sets these.
	Settings []Setting
	Expires  bool // the provider stops reading it at the next user message

	// Compacts marks the client's own compaction: from here on the client held
	// only this entry, the Kept conversation entries before it, and what follows.
	Compacts bool
	Kept     int
}

// Setting is a change that a message makes to the tools or the model's settings.
type Setting struct {
	Event int    // index into Entry.Events
	Key   string // shared by the settings that replace one another; empty if none does
	Name  string // of the tool or the setting
}

// SpillFile marks, as its Reply, an entry that holds the whole of a result which
// the client put in a file. Its parent has the result, and it is on no live path.
const SpillFile = "unelide:spill-file"

// Bookkeeping reports whether the entry is kept for the owner alone and is
// never shown to a model.
func (e *Entry) Bookkeeping() bool { return e.Role == "" }

// HasPurged reports whether any of its events is purged.
func (e *Entry) HasPurged() bool {
	return slices.ContainsFunc(e.Events, func(ev Event) bool { return ev.Purged })
}

// Seal places the entry under parent and derives its ids and refs from Digest.
// A store may later lengthen a ref that collides.
func (e *Entry) Seal(session string, parent ID) {
	buf := make([]byte, 0, 160)
	buf = binary.AppendUvarint(buf, uint64(len(session)))
	buf = append(buf, session...)
	buf = append(buf, parent[:]...)
	buf = append(buf, e.Digest[:]...)
	e.Parent, e.ID = parent, hashID(buf)
	for i := range e.Events {
		id := e.ID
		if i > 0 {
			id = hashID(binary.AppendUvarint(append(buf[:0], e.ID[:]...), uint64(i)))
		}
		e.Events[i].ID, e.Events[i].Ref = id, id.Ref(0)
	}
}

func hashID(b []byte) ID {
	sum := sha256.Sum256(b)
	return ID(sum[:len(ID{})])
}
