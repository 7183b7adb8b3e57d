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

	// The session's counts of erasures and of hidden records when it was last matched.
	erasures, hiddenSeen int
}

type mark struct {
	sum     uint64 // of the message as it last came
	digest  [32]byte
	reply   bool
	cached  bool // those bytes may hold a cache mark
	entries int  // the length of the path once the message is on it
}

// origin says where an entry's bytes are: in the request, or here if the client never saw them.
type origin struct {
	message int
	hidden  []byte
	memory  int // the bytes that the path holds, up to and including this entry
}

// shared counts the leading messages that the branch has too.
func (b *branch) shared(api transcript.API, messages [][]byte, sums []uint64) int {
	if b.api != api {
		return 0
	}
	for i := range min(len(messages), len(b.marks)) {
		if sums[i] != b.marks[i].sum {
			if wire.Digest(messages[i]) != b.marks[i].digest {
				return i
			}
			// A cache mark has moved, or the client wrote the message another way.
			b.marks[i].sum, b.marks[i].cached = sums[i], wire.MayHoldMark(messages[i])
		}
	}
	return min(len(messages), len(b.marks))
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
		marks: slices.Clone(b.marks[:n]), origins: slices.Clone(b.origins[:entries]),
	}
	for _, e := range fork.path.Entries() {
		fork.tracker.Replay(e)
	}
	return fork
}

// extend adds the client's next messages, putting hidden turns back in place
// of the replies that they led to.
func (b *branch) extend(session string, p *past, entries []*transcript.Entry) {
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
			b.add(session, e, origin{hidden: e.Raw})
		}
		for _, e := range entries[:n] {
			if turns == nil {
				b.add(session, e, origin{message: len(b.marks)})
			}
			b.marks = append(b.marks, mark{rawjson.Fingerprint(e.Raw), e.Digest, e.Role == transcript.Assistant, wire.MayHoldMark(e.Raw), len(b.origins)})
		}
		entries = entries[n:]
	}
}

func (b *branch) add(session string, e *transcript.Entry, from origin) {
	e.Seal(session, b.leaf())
	b.tracker.Annotate(e)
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
	return b.memoryOf(len(entries)) - b.memoryOf(shared)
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

// message gives the bytes of entry i.
func (b *branch) message(i int, messages [][]byte) []byte {
	if from := b.origins[i]; from.hidden == nil {
		return messages[from.message]
	}
	return b.origins[i].hidden
}
