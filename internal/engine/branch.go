package engine

import (
	"fmt"
	"slices"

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
}

// follow gives the branch whose path is exactly these messages.
func (c *conversation) follow(api transcript.API, messages [][]byte, sums []uint64, counter plan.Counter) (*branch, error) {
	b, shared := &branch{api: api, path: plan.NewPath(counter)}, 0
	for _, other := range c.branches {
		if n := other.shared(api, messages, sums); n > shared || n > 0 && n == shared && n == len(other.marks) {
			b, shared = other, n
		}
		if shared == len(b.marks) && shared > 0 && len(messages)-shared <= 2 {
			break // the usual case: no other branch can do much better
		}
	}
	if shared == len(messages) && shared == len(b.marks) {
		return b, nil
	}
	// A reply is matched to its hidden turns only when it is read whole.
	for shared > 0 && b.marks[shared-1].reply {
		shared--
	}
	entries := make([]*transcript.Entry, len(messages)-shared)
	for i := range entries {
		var err error
		if entries[i], err = wire.Decode(api, messages[shared+i]); err != nil {
			return nil, fmt.Errorf("message %d: %w", shared+i+1, err)
		}
	}
	if shared < len(b.marks) {
		b = b.fork(messages[:shared])
	}
	b.extend(c.past, entries)
	return b, nil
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
			b.marks[i].sum, b.marks[i].cached = sums[i], wire.MayHoldMark(messages[i]) // a cache mark moved, or the client wrote it another way
		}
	}
	return min(len(messages), len(b.marks))
}

// fork gives a branch of the messages that b starts with.
func (b *branch) fork(messages [][]byte) *branch {
	entries := 0
	if len(messages) > 0 {
		entries = b.marks[len(messages)-1].entries
	}
	fork := &branch{
		api: b.api, path: b.path.Fork(entries), stored: min(b.stored, entries),
		marks: slices.Clone(b.marks[:len(messages)]), origins: slices.Clone(b.origins[:entries]),
	}
	for _, e := range fork.path.Entries() {
		fork.tracker.Replay(e)
	}
	return fork
}

// extend adds the client's next messages, putting hidden turns back in place
// of the replies that they led to.
func (b *branch) extend(p *past, entries []*transcript.Entry) {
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
			b.add(p.session, e, origin{hidden: e.Raw})
		}
		for _, e := range entries[:n] {
			if turns == nil {
				b.add(p.session, e, origin{message: len(b.marks)})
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
	b.origins = append(b.origins, from)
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
