package web

import (
	"slices"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/transcript"
)

// reply gives what the model answered to request i, or nil if the log does not
// tell. After a retry or a rewind, several requests and replies share one leaf.
func (r *timeline) reply(i int) []*transcript.Entry {
	request := r.Requests[i]
	replies := r.repliesAfter(request.Leaf, nil, true)
	var keys []string
	replies = slices.DeleteFunc(replies, func(reply []*transcript.Entry) bool {
		key := engine.ReplyKey(reply)
		repeated := slices.Contains(keys, key) // as the provider gave it, and as the client sent it back
		if !repeated {
			keys = append(keys, key)
		}
		return repeated
	})
	if at := slices.Index(keys, request.Terms().Sent.Reply); at >= 0 {
		return replies[at]
	}

	// The row has no key, or the client renamed the calls. The order still tells,
	// if every try left a reply.
	tries, earlier := 0, 0
	for n := range r.Requests {
		if r.Requests[n].Leaf != request.Leaf || !r.Session.Simulated && r.Requests[n].API == "" {
			continue
		}
		tries++
		if n < i {
			earlier++
		}
	}
	if tries != len(replies) || earlier == tries {
		return nil
	}
	return replies[earlier]
}

// repliesAfter gives each way in which the log finishes a reply that has got as
// far as the entry at. A reply may go on after its first results.
func (r *timeline) repliesAfter(at transcript.ID, sofar []*transcript.Entry, adjacent bool) (replies [][]*transcript.Entry) {
	ends := len(r.children[at]) == 0
	for _, e := range r.children[at] {
		switch {
		case e.Bookkeeping():
			replies = append(replies, r.repliesAfter(e.ID, sofar, adjacent)...)
		case e.Role != transcript.Assistant && sofar != nil:
			replies = append(replies, r.repliesAfter(e.ID, sofar, false)...)
		case e.Role == transcript.Assistant && (sofar == nil || replay.SameCall(sofar[0], e, adjacent)):
			replies = append(replies, r.repliesAfter(e.ID, append(slices.Clip(sofar), e), true)...)
		default:
			ends = true
		}
	}
	if ends && sofar != nil {
		replies = append(replies, sofar)
	}
	return replies
}
