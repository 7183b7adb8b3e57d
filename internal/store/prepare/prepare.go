// Package prepare does the costly part of storing text (hashing, compressing,
// redacting and splitting) on several cores, before a database takes its write lock.
package prepare

import (
	"crypto/sha256"
	"sync"
	"sync/atomic"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/store/codec"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/terms"
	"github.com/unelide/unelide/internal/transcript"
)

// Less work than this is done sooner than another core wakes up.
const minParallelBytes = 32 << 10

// Hash identifies a body among its owner's.
type Hash [16]byte

// Body is a text on its way into a store. It does each piece of work once, when
// first asked, and is not safe for concurrent use.
type Body struct {
	Text       string
	Hash       Hash
	Searchable bool // some event wants it in the search index

	// What the store already has, which need not be made.
	Stored, Indexed bool

	item  *Item
	terms []byte
}

// NewBody hashes text.
func NewBody(text string) *Body {
	sum := sha256.Sum256([]byte(text))
	return &Body{Text: text, Hash: Hash(sum[:len(Hash{})])}
}

// Item gives the text as it is stored.
func (b *Body) Item() *Item {
	if b.item == nil {
		b.item = &Item{Data: []byte(b.Text)}
	}
	return b.item
}

// Terms gives what the search index is fed. It holds no secret.
func (b *Body) Terms() []byte {
	if b.terms == nil {
		b.terms = terms.Index(Searchable(b.Text))
	}
	return b.terms
}

// Entry is an entry with what is stored for it.
type Entry struct {
	*transcript.Entry
	Envelope *Item
	Bodies   []*Body // for each event; nil for no text
}

// Searchable reports whether search may find event i.
func (e *Entry) Searchable(i int) bool {
	event := &e.Events[i]
	return !e.Bookkeeping() && event.Text != "" && !event.Purged && (event.Tool == "" || clients.ClassOf(event.Tool) != clients.Recall)
}

// Batch is the entries of one append.
type Batch struct {
	Entries []Entry
	Bodies  []*Body // each text once
}

// Start makes the envelopes and hashes the texts. The store then marks the
// bodies that it has, and calls Finish.
func Start(entries []*transcript.Entry, cores int) *Batch {
	batch := &Batch{Entries: make([]Entry, len(entries))}
	size := 0
	for _, e := range entries {
		size += len(e.Raw)
	}
	parallel(cores, len(entries), size, func(i int) {
		e := entries[i]
		bodies := make([]*Body, len(e.Events))
		for j := range e.Events {
			if text := e.Events[j].Text; text != "" && !e.Events[j].Purged {
				bodies[j] = NewBody(text)
			}
		}
		source := e
		if e.HasPurged() {
			source = &transcript.Entry{}
		}
		batch.Entries[i] = Entry{e, &Item{Data: codec.Envelope(source)}, bodies}
	})
	seen := make(map[Hash]*Body, len(entries))
	for _, e := range batch.Entries {
		for i, body := range e.Bodies {
			if body == nil {
				continue
			}
			if first := seen[body.Hash]; first != nil {
				body, e.Bodies[i] = first, first
			} else {
				seen[body.Hash] = body
				batch.Bodies = append(batch.Bodies, body)
			}
			body.Searchable = body.Searchable || e.Searchable(i)
		}
	}
	return batch
}

// Finish makes, ahead of time, what the store lacks. sessions divides the entries:
// no block has the envelopes of two.
func (b *Batch) Finish(sessions [][]Entry, cores int) {
	var todo packing
	for _, entries := range sessions {
		var short, others []*Item
		for _, e := range entries {
			if e.Bookkeeping() && len(e.Envelope.Data) <= shortBytes {
				short = append(short, e.Envelope)
			} else {
				others = append(others, e.Envelope)
			}
		}
		todo.add(short, textBlockBytes)
		todo.add(others, envelopeBlockBytes)
	}
	var texts []*Item
	for _, body := range b.Bodies {
		if !body.Stored {
			texts = append(texts, body.Item())
		}
	}
	todo.add(texts, textBlockBytes)
	todo.run(cores)
	Split(b.Bodies, cores)
}

// Split makes, ahead of time, the terms that the search index lacks.
func Split(bodies []*Body, cores int) {
	size := 0
	for _, b := range bodies {
		size += len(b.Text)
	}
	parallel(cores, len(bodies), size, func(i int) {
		b := bodies[i]
		if b.Searchable && !b.Indexed {
			b.Terms()
		}
	})
}

func parallel(cores, n, sizeBytes int, do func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var others sync.WaitGroup
	for range min(cores-1, n-1, sizeBytes/minParallelBytes) {
		others.Go(work)
	}
	work()
	others.Wait()
}

// Searchable gives a text without JSON's escapes or any secret. Some secrets show
// only while the escapes keep the JSON whole, and others only once they are gone.
func Searchable(text string) string {
	text = redact.Text(text)
	if plain := terms.Unescape(text); plain != text {
		return redact.Text(plain)
	}
	return text
}
