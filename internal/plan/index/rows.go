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
	rows   []*row // in time order
	ranked []int  // most wanted first

	older    int            // folded calls that are too old for a row
	firstOld transcript.Ref // the first and last of those
	lastOld  transcript.Ref
}

// row stands for every folded call with one tool and argument, and describes
// the latest.
type row struct {
	*call
	firstRequest int                 // the one that its first call served
	count        int                 // polls are calls, but not runs
	runs         []transcript.Status // how each ended
	fullest      *call               // of the reads of a file, the one that showed most
	failure      *call               // the latest
	handle       *call               // the latest that gave a cursor or spill path
	score        float64
	text         string
}

// key is what repeats of a call have in common.
func (w *writer) key(c *call) string {
	return clients.Canonical(c.tool) + "\x00" + cmp.Or(c.Folder, w.folder) + "\x00" + c.Arg
}

func newRows(w *writer) renderer {
	rs := &rows{w: w}
	byKey := map[string]*row{}
	passed := map[string]int{} // when each call, and each family of calls, last succeeded
	var folded []*row          // the row of each folded call
	for _, c := range rs.candidates() {
		key := w.key(c)
		if c.passed() {
			passed[key], passed[c.family()] = c.at, c.at
		}
		if !w.folded(c.at) {
			continue
		}
		key += "\x00" + c.hostHandle // each handle from the host keeps a row of its own
		if byKey[key] == nil {
			byKey[key] = &row{firstRequest: c.request}
		}
		byKey[key].add(c)
		folded = append(folded, byKey[key])
	}

	placed := map[*row]bool{}
	for _, r := range slices.Backward(folded) {
		if placed[r] {
			continue
		}
		placed[r] = true
		r.score = r.weight(passed[w.key(r.call)] > r.at, passed[r.family()] > r.at) / (1 + float64(w.step-r.step)/rowHalfLife)
		if len(w.Notes) > 0 && clients.Is(r.tool, notes.WriteTool) {
			r.score = 0 // its row would quote a version that may have been replaced
		}
		rs.ranked, rs.rows = append(rs.ranked, len(rs.rows)), append(rs.rows, r)
	}
	slices.Reverse(rs.rows)
	slices.SortFunc(rs.ranked, func(a, b int) int {
		return cmp.Or(cmp.Compare(rs.rows[b].score, rs.rows[a].score), b-a)
	})
	return rs
}

// candidates gives the recent calls, after the older ones that last. It counts the rest.
func (rs *rows) candidates() (calls []*call) {
	w := rs.w
	lasting := slices.Sorted(slices.Values(w.lasting))
	for i := range w.calls {
		c := &w.calls[i]
		if _, lasts := slices.BinarySearch(lasting, i); lasts || i >= w.firstRecentCall() {
			calls = append(calls, c)
		} else if w.folded(c.at) {
			rs.older, rs.firstOld, rs.lastOld = rs.older+1, cmp.Or(rs.firstOld, c.ref), c.ref
		}
	}
	return calls
}

func (r *row) add(c *call) {
	r.call = c
	r.count++
	if c.poll && len(r.runs) > 0 {
		r.runs = r.runs[:len(r.runs)-1]
	}
	r.runs = append(r.runs, c.outcome.State())
	if c.Class == clients.Read && c.mayHaveRun() && (r.fullest == nil || c.chars >= r.fullest.chars) {
		r.fullest = c
	}
	if c.outcome.Status == transcript.Failed {
		r.failure = c
	}
	if len(c.handles) > 0 {
		r.handle = c
	}
}

// family is what a call has in common with a corrected try: the program and its first word.
func (c *call) family() string {
	program, rest, _ := strings.Cut(c.Arg, " ")
	word, _, _ := strings.Cut(rest, " ")
	return c.tool + " " + program + " " + word
}

// rowHalfLife is the age, in replies, at which a row counts half.
const rowHalfLife = 20

// dependencyFolders hold code that the agent looks into but does not work on.
var dependencyFolders = []string{"node_modules", "site-packages", "/vendor/", ".venv/", "/pkg/mod/", ".cargo/registry"}

// weight says how much it would hurt to forget the row.
func (r *row) weight(passedSince, familyPassedSince bool) float64 {
	const least = 0.1
	failed := r.outcome.Status == transcript.Failed && !r.foundNothing() || r.hidesFailure()
	weight := 1.0
	switch {
	case r.outcome.Status == transcript.Denied:
		weight = 30
	case r.Class == clients.Plan && !failed || r.Class == clients.Recall:
		return 0 // the state of the work shows the plan
	case r.handle == nil && (failed && passedSince || !r.Effect && !r.Test && containsAny(r.Arg, dependencyFolders)):
		return least
	case failed && !familyPassedSince && r.Class != clients.Read && r.Class != clients.Search:
		weight = 4
	case failed && !r.Test:
		weight = 0.5
	case r.Class == clients.Agent:
		weight = 5
	case r.Class == clients.Edit:
		weight = 1.2 // low, since the state of the work lists the files changed
	case r.Effect:
		weight = 4
	case r.Test:
		weight = 2
	}
	if r.job != nil && r.job.notified {
		weight += 15 // nothing else in the index tells how it ended
	}
	if r.handle != nil {
		weight += 2 + 100*float64(count(r.handle.hasCursor()))
	}
	return weight + 2*float64(min(len(r.runs)-1, 4))
}

func (rs *rows) render(bytes int) string {
	const shortestRow = 30
	left := bytes - gapBytes
	chosen, divided := make([]bool, len(rs.rows)), map[int]bool{}
	for _, i := range rs.ranked {
		r := rs.rows[i]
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
	first, last, omitted := rs.firstOld, rs.lastOld, rs.older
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

// divider names the request that the rows below it served. It quotes an old
// one, for which the thread may have no room.
func (w *writer) divider(request int) string {
	if request == 0 {
		return ""
	}
	const quotedChars = 70
	s := &w.speech[request-1]
	if s.speaker == agent || s.at < w.From || s.at >= w.recentThreadStart {
		return "after " + string(s.ref) + ":\n"
	}
	return fmt.Sprintf("after %s, “%s”:\n", s.ref, firstWords(s.text, quotedChars))
}

func refRange(first, last transcript.Ref) string {
	if first == last {
		return string(first)
	}
	return string(first) + " to " + string(last)
}
