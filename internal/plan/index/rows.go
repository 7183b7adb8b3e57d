package index

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// rows chooses which folded calls get an evidence row.
type rows struct {
	w      *writer
	rows   []row // in time order
	ranked []int // most wanted first
}

// row stands for every folded call with one tool and argument, and describes
// the latest.
type row struct {
	*call
	count, runs, failures int   // polls are calls, but not runs
	failure               *call // the latest
	handle                *call // the latest that gave a cursor or spill path
	score                 float64
	text                  string
}

// key is what repeats of a call have in common.
func (w *writer) key(c *call) string {
	return clients.Canonical(c.tool) + "\x00" + cmp.Or(c.Folder, w.folder) + "\x00" + c.Arg
}

func newRows(w *writer) renderer {
	byKey := map[string]*row{}
	passed := map[string]int{} // when each call last succeeded, in view or not
	for i := range w.calls {
		c := &w.calls[i]
		key := w.key(c)
		if c.outcome.Status == transcript.OK {
			passed[key] = c.at
		}
		if !w.folded(c.at) {
			continue
		}
		key += "\x00" + c.hostHandle // each handle from the host keeps a row of its own
		r := byKey[key]
		if r == nil {
			r = &row{}
			byKey[key] = r
		}
		r.call = c
		r.count, r.runs = r.count+1, r.runs+count(!c.poll)
		if c.outcome.Status == transcript.Failed {
			r.failures, r.failure = r.failures+1, c
		}
		if len(c.handles) > 0 {
			r.handle = c
		}
	}

	rs := &rows{w: w}
	for i := range w.calls {
		if c := &w.calls[i]; w.folded(c.at) {
			if r := byKey[w.key(c)+"\x00"+c.hostHandle]; r.call == c {
				r.score = r.weight(passed[w.key(c)] > c.at) / (1 + float64(w.step-c.step)/rowHalfLife)
				if len(w.Notes) > 0 && clients.Is(c.tool, notes.WriteTool) {
					r.score = 0 // its row would quote a version that may have been replaced
				}
				rs.ranked = append(rs.ranked, len(rs.rows))
				rs.rows = append(rs.rows, *r)
			}
		}
	}
	slices.SortFunc(rs.ranked, func(a, b int) int {
		return cmp.Or(cmp.Compare(rs.rows[b].score, rs.rows[a].score), b-a)
	})
	return rs
}

// rowHalfLife is the age, in replies, at which a row counts half.
const rowHalfLife = 20

// weight says how much it would hurt to forget the row.
func (r *row) weight(passedSince bool) float64 {
	weight := 1.0
	switch {
	case r.outcome.Status == transcript.Denied:
		weight = 30
	case r.outcome.Status == transcript.Failed && !passedSince && r.Class != clients.Read && r.Class != clients.Search:
		weight = 4
	case r.Class == clients.Agent:
		weight = 5
	case r.Class == clients.Plan || r.Class == clients.Recall:
		return 0 // the state of the work shows the plan
	case r.Class == clients.Edit:
		weight = 1.2 // low, since the state of the work lists the files changed
	case r.Effect:
		weight = 4
	case r.Test:
		weight = 2
	}
	if r.handle != nil {
		weight += 2
		if r.hostHandle != "" || slices.ContainsFunc(r.handle.handles, func(h string) bool { return !absolute(h) }) {
			weight += 100 // a cursor, or what the host gave, cannot be found again by looking
		}
	}
	return weight + 2*float64(min(max(r.runs-1, 0), 4))
}

func (rs *rows) render(bytes int) string {
	const shortestRow = 30
	left := bytes - gapBytes
	chosen, divided := make([]bool, len(rs.rows)), map[int]bool{}
	for _, i := range rs.ranked {
		r := &rs.rows[i]
		if left < shortestRow || r.score == 0 {
			break
		}
		if r.text == "" {
			r.text = rs.w.describe(r)
		}
		cost := len(r.text)
		if !divided[r.request] {
			cost += len(rs.w.divider(r.request))
		}
		if cost <= left {
			left -= cost
			chosen[i], divided[r.request] = true, true
		}
	}

	var b strings.Builder
	var first, last transcript.Ref
	omitted := 0
	for i, r := range rs.rows {
		if chosen[i] {
			if divided[r.request] {
				divided[r.request] = false
				b.WriteString(rs.w.divider(r.request))
			}
			b.WriteString(r.text)
			continue
		}
		first, last = cmp.Or(first, r.ref), r.ref
		omitted += r.count
	}
	if omitted > 0 {
		fmt.Fprintf(&b, "(%s not shown: %s)\n", textutil.Count(omitted, "other call"), refRange(first, last))
	}
	return b.String()
}

// divider names the request that the rows below it served.
func (w *writer) divider(request int) string {
	if request == 0 {
		return ""
	}
	return "after " + string(w.speech[request-1].ref) + ":\n"
}

func refRange(first, last transcript.Ref) string {
	if first == last {
		return string(first)
	}
	return string(first) + " to " + string(last)
}
