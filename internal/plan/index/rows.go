package index

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/unelide/unelide/internal/client"
	"github.com/unelide/unelide/internal/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	rowsHeading = "Calls, oldest first: ref, tool, argument → outcome, size in characters"
	argChars    = 110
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
	count, failures int
	handle          *call // the latest that gave a cursor or spill path
	score           float64
	text            string
}

func (c *call) key() string { return client.Canonical(c.tool) + " " + c.Arg }

func (w *writer) newRows() *rows {
	byKey := map[string]*row{}
	passed := map[string]int{} // when each call last succeeded, in view or not
	for i := range w.calls {
		c := &w.calls[i]
		key := c.key()
		if c.outcome.Status == transcript.OK {
			passed[key] = c.at
		}
		if !w.folded(c.at) {
			continue
		}
		r := byKey[key]
		if r == nil {
			r = &row{}
			byKey[key] = r
		}
		r.call = c
		r.count++
		if c.outcome.Status == transcript.Failed {
			r.failures++
		}
		if len(c.handles) > 0 {
			r.handle = c
		}
	}

	rs := &rows{w: w}
	for i := range w.calls {
		if c := &w.calls[i]; w.folded(c.at) {
			if r := byKey[c.key()]; r.call == c {
				r.score = r.weight(passed[c.key()] > c.at) / (1 + float64(w.step-c.step)/rowHalfLife)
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
	case r.outcome.Status == transcript.Failed && !passedSince:
		weight = 4
	case r.Class == client.Agent:
		weight = 5
	case r.Class == client.Plan || r.Class == client.Recall:
		weight = 0.2 // the state of the work shows the plan
	case r.Class == client.Edit:
		weight = 1.5 // and the files changed
	case r.Effect:
		weight = 4
	case r.Test:
		weight = 2
	}
	if r.handle != nil {
		weight += 2
		if slices.ContainsFunc(r.handle.handles, func(h string) bool { return !absolute(h) }) {
			weight += 100 // a cursor cannot be had again by looking
		}
	}
	return weight + 2*float64(min(r.count-1, 4))
}

func (rs *rows) render(bytes int) string {
	const shortestRow = 30
	left := bytes - headingBytes(rowsHeading) - gapBytes
	chosen := make([]bool, len(rs.rows))
	for _, i := range rs.ranked {
		if left < shortestRow {
			break
		}
		r := &rs.rows[i]
		if r.text == "" {
			r.text = rs.w.describe(r)
		}
		if len(r.text) <= left {
			left -= len(r.text)
			chosen[i] = true
		}
	}

	var b strings.Builder
	var first, last transcript.Ref
	omitted := 0
	for i, r := range rs.rows {
		if chosen[i] {
			b.WriteString(r.text)
			continue
		}
		first, last = cmp.Or(first, r.ref), r.ref
		omitted += r.count
	}
	if omitted > 0 {
		fmt.Fprintf(&b, "(%s not shown: %s)\n", textutil.Count(omitted, "other call"), refRange(first, last))
	}
	return section(rowsHeading, b.String())
}

func refRange(first, last transcript.Ref) string {
	if first == last {
		return string(first)
	}
	return string(first) + " to " + string(last)
}

func (w *writer) describe(r *row) string {
	text := fmt.Sprintf("%s %s %s → %s", r.ref, textutil.Clip(textutil.OneLine(r.tool), 64), w.argument(r.call), r.outcome)
	switch {
	case !r.answered:
		text += ", no result"
	case r.images > 0:
		text += ", " + textutil.Count(r.images, "image")
	default:
		text += ", " + shortSize(r.chars)
	}
	if r.count > 1 {
		text += " ×" + strconv.Itoa(r.count)
		if r.failures > 0 && r.failures < r.count {
			text += fmt.Sprintf(" (%d failed)", r.failures)
		}
	}
	if s := r.outcome.Status; s == transcript.Failed || s == transcript.Denied {
		if why := Diagnostic(r.output); why != "" {
			text += ": " + w.relative(why)
		}
	}
	if r.handle != nil {
		text += "; more at " + strings.Join(r.handle.handles, " , ")
	}
	return quote(text) + "\n"
}

func (w *writer) argument(c *call) string { return textutil.Clip(w.relative(c.Arg), argChars) }

func shortSize(chars int) string {
	if chars < 1000 {
		return strconv.Itoa(chars)
	}
	return strconv.Itoa((chars+500)/1000) + "k"
}
