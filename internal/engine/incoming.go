package engine

import (
	"fmt"

	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// incoming is a request's history. A message is decoded only if it is needed, and only once.
type incoming struct {
	api      transcript.API
	messages [][]byte
	sums     []uint64 // a quick hash of each message's bytes
	decoded  map[int]*transcript.Entry
}

// entry gives message i, or nil if it cannot be decoded.
func (in *incoming) entry(i int) *transcript.Entry {
	e, known := in.decoded[i]
	if !known {
		e, _ = wire.Decode(in.api, in.messages[i])
		in.decoded[i] = e
	}
	return e
}

// takeFrom gives the messages from index start on, for a path to own.
func (in *incoming) takeFrom(start int) (entries []*transcript.Entry, err error) {
	for i := start; i < len(in.messages); i++ {
		e := in.decoded[i]
		delete(in.decoded, i)
		if e == nil {
			e, err = wire.Decode(in.api, in.messages[i])
		}
		if err != nil {
			return nil, fmt.Errorf("message %d: %w", i+1, err)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func (in *incoming) isReply(i int) bool {
	e := in.entry(i)
	return e != nil && e.Role == transcript.Assistant
}

// isOpening reports whether no reply comes before message i, or is that message.
func (in *incoming) isOpening(i int) bool {
	for before := range i + 1 {
		if in.isReply(before) {
			return false
		}
	}
	return true
}

// lastReply gives the index of the last reply, or -1.
func (in *incoming) lastReply() int {
	i := len(in.messages) - 1
	for i >= 0 && !in.isReply(i) {
		i--
	}
	return i
}

func (in *incoming) mayHoldMark(i int) bool { return wire.MayHoldMark(in.messages[i]) }

// digest gives the hash of message i's content, which ignores cache marks and the order of keys.
func (in *incoming) digest(i int) [32]byte {
	if e := in.decoded[i]; e != nil {
		return e.Digest
	}
	return wire.Digest(in.messages[i])
}
