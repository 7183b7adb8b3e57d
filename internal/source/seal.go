package source

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/transcript"
)

// seal gives the entries their ids, pairs calls with results and finds the path.
func (d *draft) seal() *Transcript {
	d.moveEarlyResults()
	t := d.Transcript
	if t.Session.ID == "" {
		t.Session.ID = d.openingHash()
	}
	t.Session.Repo = cmp.Or(t.Session.Repo, t.Session.Folder)

	var tracker clients.Tracker
	var previous transcript.ID
	t.Entries = make([]*transcript.Entry, len(d.nodes))
	for i, n := range d.nodes {
		switch {
		case n.Bookkeeping():
			n.Seal(t.Session.ID, previous)
		case n.parent == nil:
			n.Seal(t.Session.ID, transcript.ID{})
		default:
			n.Seal(t.Session.ID, n.parent.ID)
		}
		if !n.Bookkeeping() {
			n.joinReply()
			tracker.Annotate(n.Entry)
		}
		t.Entries[i], previous = n.Entry, n.ID
	}
	for n := d.tip; n != nil; n = n.parent {
		t.Path = append(t.Path, n.Entry)
	}
	slices.Reverse(t.Path)
	if d.tip != nil {
		t.Session.Leaf = d.tip.ID
	}
	t.Problems = append(t.Problems, d.unpaired()...)
	slices.SortStableFunc(t.Problems, func(a, b Problem) int { return a.Line - b.Line })
	for _, sub := range d.subagents {
		sub.Session.Source = t.Session.Source
		t.Subagents = append(t.Subagents, sub.seal())
	}
	return &t
}

// joinReply marks a run of the model's items as one reply, since
// the items have no id in common.
func (n *node) joinReply() {
	if !n.Rules.SplitReplies || n.Role != transcript.Assistant {
		return
	}
	if n.parent != nil && n.parent.Role == transcript.Assistant {
		n.Reply = n.parent.Reply
	} else {
		n.Reply = n.ID.String()
	}
}

// openingHash names a session that has no id by its conversation up to and
// including the first reply. The request alone would merge too many.
func (d *draft) openingHash() string {
	h := sha256.New()
	for _, n := range d.nodes {
		if n.Bookkeeping() {
			continue
		}
		h.Write(n.Digest[:])
		if n.Role == transcript.Assistant && n.Events[len(n.Events)-1].Kind != transcript.Thinking {
			break
		}
	}
	return hex.EncodeToString(h.Sum(nil)[:8])
}

// unpaired lists the calls without a result and the results without a call.
func (d *draft) unpaired() []Problem {
	var problems []Problem
	answered := map[transcript.ID]bool{}
	for _, n := range slices.Backward(d.nodes) {
		for i := range slices.Backward(n.Events) {
			switch ev := &n.Events[i]; {
			case ev.Kind == transcript.Result && ev.Call.IsZero():
				problems = append(problems, Problem{n.line, "a tool result has no call"})
			case ev.Kind == transcript.Result:
				answered[ev.Call] = true
			case ev.Kind == transcript.Call && !answered[ev.ID]:
				problems = append(problems, Problem{n.line, "a tool call has no result"})
			}
		}
	}
	return problems
}
