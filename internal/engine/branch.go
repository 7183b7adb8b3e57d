package engine

import (
	"slices"
	"sort"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// branch ties a client's list of messages to a path through the log, so that a
// request is decoded only from where it differs from an earlier one.
type branch struct {
	api     transcript.API
	path    *plan.Path
	tracker clients.Tracker
	marks   []mark   // one for each of the client's messages
	origins []origin // one for each entry
	stored  int      // entries that are durable
	held    held
	written wire.Written

	// The session's counts of erasures and of hidden records when it was last matched.
	erasures, hiddenSeen int
}

// mark knows one of the client's messages again.
type mark struct {
	sum     uint64 // of the message as it last came unchanged
	editSum uint64 // of the client's edit of it, or 0
	digest  [32]byte
	reply   bool
	cached  bool // its bytes may hold a cache mark
	entries int  // the length of the path once the message is on it
	at      int  // its index in the latest request, or dropped
}

// matches reports whether message i is the mark's, or its known edit.
func (m *mark) matches(in *incoming, i int) bool {
	if in.sums[i] == m.sum || in.sums[i] == m.editSum {
		return true
	}
	if in.digest(i) != m.digest {
		return false
	}
	// A cache mark has moved, or the client wrote the message another way.
	m.sum, m.cached = in.sums[i], in.mayHoldMark(i)
	return true
}

// origin says where an entry's bytes are: in the request, or here if the client never saw them.
type origin struct {
	mark   int
	hidden []byte
	memory int // the bytes that the path holds, up to and including this entry
}

// prefix places the leading messages that the request and the branch share.
func (b *branch) prefix(in *incoming) (a alignment) {
	if b.api == in.api {
		a.places = make([]int, 0, min(len(in.messages), len(b.marks)))
	}
	for i := 0; i < cap(a.places) && b.marks[i].matches(in, i); i++ {
		a.places = append(a.places, i)
	}
	return a
}

// entriesOf gives the range of entries that mark j put on the path. A reply
// with hidden turns has them all under its first item.
func (b *branch) entriesOf(j int) (from, to int) {
	if j > 0 {
		from = b.marks[j-1].entries
	}
	return from, b.marks[j].entries
}

// messagesWithin counts the leading messages that lie within the first n entries.
func (b *branch) messagesWithin(n int) int {
	return sort.Search(len(b.marks), func(i int) bool { return b.marks[i].entries > n })
}

// fork gives a branch of b's first n messages, less a reply at their end. A
// reply is matched to its hidden turns only when it is read whole.
func (b *branch) fork(n int) *branch {
	for n > 0 && b.marks[n-1].reply {
		n--
	}
	entries := 0
	if n > 0 {
		entries = b.marks[n-1].entries
	}
	fork := &branch{
		api: b.api, path: b.path.Fork(entries), stored: min(b.stored, entries), erasures: b.erasures, hiddenSeen: b.hiddenSeen,
		marks: slices.Clone(b.marks[:n]), origins: slices.Clone(b.origins[:entries]), held: b.held,
	}
	for _, e := range fork.path.Entries() {
		fork.tracker.Replay(e)
	}
	return fork
}

// extend adds the client's next messages, which start at that index, putting
// hidden turns back in place of the replies that they led to.
func (b *branch) extend(session string, p *past, entries []*transcript.Entry, at int) {
	for len(entries) > 0 {
		n := 1
		var turns []*transcript.Entry
		if entries[0].Role == transcript.Assistant {
			for n < len(entries) && entries[n].Continues(entries[n-1], true) {
				n++
			}
			turns = p.hiddenTurns(b.api, b.leaf(), entries[:n])
		}
		for _, e := range turns {
			b.add(session, e, origin{mark: len(b.marks), hidden: e.Raw})
		}
		for _, e := range entries[:n] {
			if turns == nil {
				b.add(session, e, origin{mark: len(b.marks)})
			}
			b.marks = append(b.marks, mark{
				sum: rawjson.Fingerprint(e.Raw), digest: e.Digest, reply: e.Role == transcript.Assistant,
				cached: wire.MayHoldMark(e.Raw), entries: len(b.origins), at: at,
			})
			at++
		}
		entries = entries[n:]
	}
}

func (b *branch) add(session string, e *transcript.Entry, from origin) {
	e.Seal(session, b.leaf())
	b.tracker.Annotate(e)
	b.append(e, from)
}

func (b *branch) append(e *transcript.Entry, from origin) {
	b.path.Append(e)
	from.memory = b.memoryOf(len(b.origins)) + len(from.hidden)
	for i := range e.Events {
		from.memory += eventOverheadBytes + len(e.Events[i].Text)
	}
	b.origins = append(b.origins, from)
}

// eventOverheadBytes is about what an event takes beside its text, with what the planner derives from it.
const eventOverheadBytes = 2_000

func (b *branch) memoryOf(entries int) int {
	if entries == 0 {
		return 0
	}
	return b.origins[entries-1].memory
}

// bytesApartFrom estimates the memory of the entries that b shares with none of others.
func (b *branch) bytesApartFrom(others []*branch) int {
	entries, shared := b.path.Entries(), 0
	for _, other := range others {
		theirs := other.path.Entries()
		shared = max(shared, sort.Search(min(len(entries), len(theirs)), func(i int) bool { return entries[i] != theirs[i] }))
	}
	size := b.memoryOf(len(entries)) - b.memoryOf(shared) + b.held.bytes()
	for _, message := range b.written {
		size += len(message)
	}
	return size
}

// hidePurged reads the path again if the store has marked any of fresh as purged.
func (b *branch) hidePurged(fresh []*transcript.Entry, counter plan.Counter) {
	if slices.ContainsFunc(fresh, (*transcript.Entry).HasPurged) {
		b.path = pathOf(b.path.Entries(), counter)
	}
}

func pathOf(entries []*transcript.Entry, counter plan.Counter) *plan.Path {
	path := plan.NewPath(counter)
	for _, e := range entries {
		path.Append(e)
	}
	return path
}

func (b *branch) leaf() transcript.ID { return leafOf(b.path.Entries()) }

// bytes gives lead, and then each entry's message as this request has it.
func (b *branch) bytes(lead, messages [][]byte) [][]byte {
	all := append(make([][]byte, 0, len(lead)+len(b.origins)), lead...)
	for i := range b.origins {
		all = append(all, b.message(i, messages))
	}
	return all
}

// message gives the bytes of entry i, or nil if the client has dropped it.
func (b *branch) message(i int, messages [][]byte) []byte {
	switch from := b.origins[i]; {
	case b.isDropped(i):
		return nil
	case from.hidden != nil:
		return from.hidden
	default:
		return messages[b.marks[from.mark].at]
	}
}

func (b *branch) isDropped(entry int) bool { return b.marks[b.origins[entry].mark].at == dropped }

// entriesAt gives the entries of the request's messages with those indexes,
// which count back from the end of a history of count messages.
func (b *branch) entriesAt(indexes []int, count int) (entries []int) {
	for j := 0; j < len(b.marks) && len(indexes) > 0; j++ {
		if at := b.marks[j].at; at != dropped && slices.Contains(indexes, at-count) {
			entries = append(entries, b.marks[j].entries-1)
		}
	}
	return entries
}

func (b *branch) holdsCacheMark() bool {
	return slices.ContainsFunc(b.marks, func(m mark) bool { return m.cached })
}
