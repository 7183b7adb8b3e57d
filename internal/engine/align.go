package engine

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/transcript"
)

// How a rewritten history is recognised
//
// Most clients only append. Some also blank old results, drop their oldest
// messages, or put the time in the first one. Taken at face value, each such
// request would be a new branch, on which no stored fold applies and every ref
// names a placeholder.
//
// So a request that does not extend a branch is aligned with it. Starting from
// the latest reply that both have, every earlier message must be one of the
// branch's, in order, either unchanged or with a small edit. The path then keeps
// the originals, for folds and recall, while the view holds the client's bytes:
// we never send what the client has taken out.
//
// An edit is not stored, so it may add only a few words. A message that says
// something new fails the alignment, and starts a branch as it should.

const (
	mostEditBytes = 200
	// A cut result cannot be spilled, so it must be no larger than a preview.
	mostCutBytes = 4_000
	// The shared reply is looked for among so many of the request's last messages.
	mostNewMessages = 200
	// Two conversations may get the same reply by chance, so the shared replies
	// must have this many bytes of call ids and text.
	leastSharedBytes = 48
)

// dropped is the place of a message that the client no longer sends.
const dropped = -1

// alignment says where a branch's leading messages are in a request.
type alignment struct {
	places []int                     // for each mark, a message's index or dropped
	edits  map[int]*transcript.Entry // by mark, for the messages that have newly changed
}

// messages counts the request's messages up to the last one that is placed.
func (a alignment) messages() int {
	for _, at := range slices.Backward(a.places) {
		if at != dropped {
			return at + 1
		}
	}
	return 0
}

// align places the branch's messages in the request, as far as the two agree.
// It gives no places if the request is not this conversation.
func (b *branch) align(in *incoming) alignment {
	i, j, ok := b.latestSharedReply(in)
	if !ok {
		return alignment{}
	}
	a := alignment{places: slices.Repeat([]int{dropped}, j+1), edits: map[int]*transcript.Entry{}}
	fits := func(i, j int, mayEdit bool) bool {
		if m := &b.marks[j]; in.sums[i] != m.sum && in.sums[i] != m.editSum {
			in.entry(i) // so that a search through the marks hashes it only once
		}
		if b.marks[j].matches(in, i) {
			return true
		}
		e := in.entry(i)
		if !mayEdit || e == nil || !b.isEdit(j, e, in.isOpening(i)) {
			return false
		}
		a.edits[j] = e
		return true
	}
	// The newest results may differ because the client is trying again, which is no edit.
	lastReply := in.lastReply()
	for next := i + 1; next < len(in.messages) && len(a.places) < len(b.marks) && fits(next, len(a.places), next < lastReply); next++ {
		a.places = append(a.places, next)
	}
	for ; i >= 0; i, j = i-1, j-1 {
		for j >= 0 && !fits(i, j, true) {
			j--
		}
		if j < 0 {
			return alignment{}
		}
		a.places[j] = i
	}
	if !b.isConvincing(a) {
		return alignment{}
	}
	return a
}

// latestSharedReply finds the request's last reply that is also one of the branch's.
func (b *branch) latestSharedReply(in *incoming) (message, markAt int, ok bool) {
	if b.api != in.api {
		return 0, 0, false
	}
	for i := len(in.messages) - 1; i >= max(0, len(in.messages)-mostNewMessages); i-- {
		if e := in.entry(i); e == nil || e.Role != transcript.Assistant {
			continue
		}
		for j := len(b.marks) - 1; j >= 0; j-- {
			if b.marks[j].reply && b.marks[j].matches(in, i) {
				return i, j, true
			}
		}
	}
	return 0, 0, false
}

// isConvincing reports whether enough replies agree, and no reply with hidden
// turns has lost the item that they hang on.
func (b *branch) isConvincing(a alignment) bool {
	sharedBytes := 0
	for j, at := range a.places {
		if at == dropped || !b.marks[j].reply {
			continue
		}
		from, to := b.entriesOf(j)
		if from == to && a.places[j-1] == dropped {
			return false
		}
		for _, e := range b.path.Entries()[from:to] {
			for _, ev := range e.Events {
				sharedBytes += len(ev.CallID)
				if ev.Kind == transcript.Message {
					sharedBytes += len(ev.Text)
				}
			}
		}
	}
	return sharedBytes >= leastSharedBytes
}

// isEdit reports whether now is the message of mark j with results or arguments
// cut short, or an opening message with a few words changed.
func (b *branch) isEdit(j int, now *transcript.Entry, opening bool) bool {
	from, to := b.entriesOf(j)
	if to != from+1 || b.origins[from].hidden != nil {
		return false
	}
	was := b.path.Entries()[from]
	if was.Role != now.Role || was.HasPurged() {
		return false
	}
	return slices.EqualFunc(was.Events, now.Events, func(was, now transcript.Event) bool {
		if was.Kind != now.Kind || was.CallID != now.CallID || now.Images > was.Images {
			return false
		}
		removed, added := difference(was.Text, now.Text)
		switch {
		case removed == 0 && added == 0:
			return true
		case was.Kind == transcript.Message:
			return opening && max(removed, added) <= mostEditBytes
		case was.Kind == transcript.Call || was.Kind == transcript.Result:
			onlyAdds := was.Text != "" && (strings.HasPrefix(now.Text, was.Text) || strings.HasSuffix(now.Text, was.Text))
			return !onlyAdds && added <= mostEditBytes && len(now.Text) <= mostCutBytes
		}
		return false
	})
}

// difference counts the bytes of each text that lie between their common start and end.
func difference(was, now string) (removed, added int) {
	for was != "" && now != "" && was[0] == now[0] {
		was, now = was[1:], now[1:]
	}
	for was != "" && now != "" && was[len(was)-1] == now[len(now)-1] {
		was, now = was[:len(was)-1], now[:len(now)-1]
	}
	return len(was), len(now)
}

// place notes where each of the branch's messages is in this request, and tells
// the path of those that the client has changed since the last one. It gives the
// earliest such change.
func (b *branch) place(a alignment, in *incoming) (first *transcript.Rewrite) {
	for j := range b.marks {
		m, at, edit := &b.marks[j], a.places[j], a.edits[j]
		from, to := b.entriesOf(j)
		var kind transcript.RewriteKind
		switch {
		case at == dropped && m.at != dropped:
			kind, m.editSum = transcript.DropsMessages, 0
			for i := from; i < to; i++ {
				b.path.Resend(i, nil)
			}
		case edit != nil:
			kind, m.editSum, m.cached = transcript.ClearsResults, in.sums[at], in.mayHoldMark(at)
			if in.isOpening(at) {
				kind = transcript.ChangesOpening
			}
			b.path.Resend(from, edit.Events)
		case at != dropped && (m.at == dropped || m.editSum != 0 && m.editSum != in.sums[at]): // the original is back
			m.editSum = 0
			for i := from; i < to; i++ {
				b.path.Resend(i, b.path.Entries()[i].Events)
			}
		}
		m.at = at
		if kind != "" && first == nil {
			first = &transcript.Rewrite{Kind: kind, Entry: from}
		}
	}
	return first
}
