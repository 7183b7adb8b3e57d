package working

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/redact"
)

// mostPieces bounds the work for a file that is read and edited in scraps.
const mostPieces = 64

// file is what is known of one file.
type file struct {
	path, key string   // as a call spelled it, and as it is compared
	among     []string // if set, this is a command's output that lists these files
	pieces    []*piece

	lastRead, lastEdit moment
	disturbed          moment // lines known from before it may have changed
	edits              int    // replies that changed it
	named              int    // the latest reply at which a message or plan named it
	unconfirmed        bool   // it holds an edit whose outcome is unknown
}

func (f *file) clone() *file {
	copied := *f
	copied.pieces = make([]*piece, len(f.pieces))
	for i, p := range f.pieces {
		copied.pieces[i] = &piece{lines: slices.Clone(p.lines), start: p.start, exact: p.exact, toEnd: p.toEnd}
	}
	return &copied
}

// piece is a run of a file's lines, with none missing.
type piece struct {
	lines []line
	start int  // the number of its first line, or 0 if that is unknown
	exact bool // no edit at an unknown place has put start in doubt
	toEnd bool
}

type line struct {
	text   string
	safe   string // redacted along with the lines that came with it
	tick   int32  // when it was last seen or written
	reply  int32  // likewise
	edited int32  // the latest reply that wrote it, or 0
	span   int32  // how many lines came with it
}

func newLines(text string, at moment) []line {
	texts, safe := strings.Split(text, "\n"), strings.Split(redact.Text(text), "\n")
	lines := make([]line, len(texts))
	for i := range lines {
		lines[i] = line{text: texts[i], safe: safe[i], tick: int32(at.tick), reply: int32(at.reply), span: int32(len(texts))}
	}
	return lines
}

func writtenLines(text string, at moment) []line {
	lines := newLines(text, at)
	for i := range lines {
		lines[i].edited = int32(at.reply)
	}
	return lines
}

func textOf(lines []line) string {
	var b strings.Builder
	for i := range lines {
		if i > 0 {
			b.WriteByte('\n')
		}
		b.WriteString(lines[i].text)
	}
	return b.String()
}

// telling reports whether a line is long enough to mark a place, unlike "}".
func telling(text string) bool { return len(strings.TrimSpace(text)) >= 16 }

func (p *piece) whole() bool { return p.start == 1 && p.exact && p.toEnd }

func (f *file) noteEdit(at moment, confirmed bool) {
	if f.lastEdit.reply != at.reply {
		f.edits++
	}
	f.lastEdit, f.unconfirmed = at, f.unconfirmed || !confirmed
}

func (f *file) rewrite(text string, at moment, confirmed bool) {
	f.pieces = []*piece{{lines: writtenLines(strings.TrimSuffix(text, "\n"), at), start: 1, exact: true, toEnd: true}}
	f.unconfirmed = !confirmed
}

// see takes in a read.
func (f *file) see(op clients.FileOp, at moment) {
	read := &piece{lines: newLines(op.Text, at), start: op.Line, exact: op.Line > 0, toEnd: op.ToEnd}
	f.lastRead, f.unconfirmed = at, f.unconfirmed && !read.whole()
	f.merge(read, at)
}

// merge adds a piece that is newer than all the others. It joins those that
// agree with it where they overlap. One that disagrees shows that the file has
// changed unseen: it loses the overlap, and the rest is in doubt.
func (f *file) merge(fresh *piece, at moment) {
	var kept []*piece
	var places map[string]int
	for _, old := range f.pieces {
		if places == nil {
			places = fresh.places()
		}
		offset, overlaps := align(old, fresh, places)
		if !overlaps {
			if !fresh.whole() {
				kept = append(kept, old)
			}
			continue
		}
		for _, l := range old.lines {
			if i, ok := places[l.text]; ok && i >= 0 {
				fresh.lines[i].edited = max(fresh.lines[i].edited, l.edited)
			}
		}
		before := old.lines[:min(len(old.lines), max(0, -offset))]
		after := old.lines[min(len(old.lines), max(0, len(fresh.lines)-offset)):]
		if fresh.exact && fresh.start <= len(before) {
			before = before[len(before)-fresh.start+1:]
		}
		if fresh.toEnd {
			after = nil
		}
		if agree(old, fresh, offset) {
			fresh.join(old, offset, before, after)
			places = nil
			continue
		}
		f.disturbed = at
		if len(before) > 0 {
			kept = append(kept, &piece{lines: before, start: old.start})
		}
		if len(after) > 0 {
			kept = append(kept, &piece{lines: after, start: old.lineNumber(len(old.lines) - len(after))})
		}
	}
	kept = append(kept, fresh)
	f.pieces = kept[max(0, len(kept)-mostPieces):]
}

// join puts around p the lines of old that it lacks. Old starts at p's line offset.
func (p *piece) join(old *piece, offset int, before, after []line) {
	if offset+len(old.lines) >= len(p.lines) {
		p.toEnd = p.toEnd || old.toEnd
	}
	if p.start > 0 {
		p.start = max(1, p.start-len(before))
	} else if old.start > 0 {
		p.start, p.exact = max(1, old.start-max(0, offset)), old.exact
	}
	p.lines = slices.Concat(before, p.lines, after)
}

// lineNumber gives the number of line i, or 0 if it is unknown.
func (p *piece) lineNumber(i int) int {
	if p.start == 0 {
		return 0
	}
	return p.start + i
}

// places gives the index of each telling line, or -1 if it repeats.
func (p *piece) places() map[string]int {
	places := make(map[string]int, len(p.lines))
	for i := range p.lines {
		if text := p.lines[i].text; telling(text) {
			if _, repeats := places[text]; repeats {
				places[text] = -1
			} else {
				places[text] = i
			}
		}
	}
	return places
}

// align finds where old starts, counted in fresh's lines, if they overlap or
// meet. It goes by line numbers, and by shared lines where those are in doubt.
func align(old, fresh *piece, places map[string]int) (offset int, overlaps bool) {
	if old.exact && fresh.exact {
		offset = old.start - fresh.start
		meets := -len(old.lines) <= offset && offset <= len(fresh.lines)
		if !meets || agree(old, fresh, offset) {
			return offset, meets
		}
	}
	votes, best := map[int]int{}, 0
	for i := range old.lines {
		if at, ok := places[old.lines[i].text]; ok && at >= 0 {
			votes[at-i]++
			if votes[at-i] > best {
				offset, best = at-i, votes[at-i]
			}
		}
	}
	// Code repeats itself, so a few shared lines prove nothing unless all the others match too.
	const leastVotes, leastVotesInDispute = 2, 8
	inside := offset >= 0 && offset+len(old.lines) <= len(fresh.lines)
	matches := (best >= leastVotes || best > 0 && inside) && agree(old, fresh, offset)
	return offset, matches || best >= leastVotesInDispute || old.exact && fresh.exact
}

// agree reports whether the pieces are the same where they overlap.
func agree(old, fresh *piece, offset int) bool {
	for i := max(0, -offset); i < len(old.lines) && i+offset < len(fresh.lines); i++ {
		if old.lines[i].text != fresh.lines[i+offset].text {
			return false
		}
	}
	return true
}

// occurrences gives the offsets at which the text that op replaces starts.
func occurrences(text string, op clients.FileOp) (offsets []int) {
	old, step := op.Old, len(op.Old)
	if op.WholeLines {
		text, old = "\n"+text+"\n", "\n"+old+"\n"
	}
	for from := 0; step > 0; from += step {
		i := strings.Index(text[from:], old)
		if i < 0 {
			break
		}
		from += i
		offsets = append(offsets, from)
	}
	return offsets
}

// replace applies an edit to the known text, and reports whether it found its place.
func (f *file) replace(op clients.FileOp, at moment) bool {
	if len(op.Old) > 1 && !op.WholeLines && !op.Everywhere && strings.HasSuffix(op.Old, "\n") && strings.HasSuffix(op.Text, "\n") {
		// A piece's last line has no line end to match.
		if !slices.ContainsFunc(f.pieces, func(p *piece) bool { return strings.Contains(textOf(p.lines), op.Old) }) {
			op.Old, op.Text = op.Old[:len(op.Old)-1], op.Text[:len(op.Text)-1]
		}
	}
	if op.WholeLines && op.Old != op.Text && len(tellingLines(op.Old)) == 0 && f.count(op) > 1 {
		return false // a short line in two pieces need not be the same line
	}
	found, overlooked, removed := false, false, tellingLines(removedLines(op))
	for _, p := range f.pieces {
		text := textOf(p.lines)
		offsets := occurrences(text, op)
		if len(offsets) == 0 {
			// A piece of unknown place may hold a part of what was replaced.
			overlooked = overlooked || p.start == 0 && p.holdsAny(removed)
			continue
		}
		found = true
		if op.Old == op.Text { // a hunk that only leads to the next
			continue
		}
		if len(offsets) > 1 && !op.Everywhere {
			return false
		}
		had := len(p.lines)
		p.splice(text, offsets, op, at)
		for _, other := range f.pieces {
			if other != p && p.start > 0 && other.start > p.start {
				other.start = max(1, other.start+len(p.lines)-had)
			}
		}
		if !p.exact && len(p.lines) != had {
			f.doubtNumbers()
		}
	}
	if found && overlooked {
		f.disturbed = at
	}
	if op.Everywhere && strings.Count(op.Old, "\n") != strings.Count(op.Text, "\n") {
		f.doubtNumbers()
	}
	return found
}

// splice replaces op.Old at those offsets of the piece's text.
func (p *piece) splice(text string, offsets []int, op clients.FileOp, at moment) {
	var lines []line
	done, doneBytes := 0, 0 // the lines before this one are settled, and it starts at that offset
	for len(offsets) > 0 {
		// Take whole lines, with every occurrence that shares one of them.
		start := strings.LastIndexByte(text[:offsets[0]], '\n') + 1
		var b strings.Builder
		from, end := start, offsets[0]
		for ; len(offsets) > 0 && offsets[0] <= end; offsets = offsets[1:] {
			b.WriteString(text[from:offsets[0]] + op.Text)
			from = offsets[0] + len(op.Old)
			if from > end {
				rest, _, _ := strings.Cut(text[from:], "\n")
				end = from + len(rest)
			}
		}
		b.WriteString(text[from:end])
		first := done + strings.Count(text[doneBytes:start], "\n")
		lines = append(lines, p.lines[done:first]...)
		if !op.WholeLines || op.Text != "" {
			lines = append(lines, writtenLines(b.String(), at)...)
		}
		done, doneBytes = first+strings.Count(text[start:end], "\n")+1, end+1
	}
	p.lines = slices.Concat(lines, p.lines[done:])
}

// replaceUnseen follows an edit whose place is not in the known text. What it
// replaced was in the file, so that counts as a read, which may extend a piece.
func (f *file) replaceUnseen(op clients.FileOp, at moment) {
	wasWhole := slices.ContainsFunc(f.pieces, (*piece).whole)
	ambiguous := f.count(op) > 0
	defer f.dropScraps()
	if op.Old != "" && !wasWhole && !ambiguous {
		f.merge(&piece{lines: newLines(op.Old, at)}, at)
		if f.replace(op, at) {
			if f.holdsAny(removedLines(op)) {
				f.disturbed = at
			}
			return
		}
	}
	if wasWhole || ambiguous {
		f.disturbed = at
	}
	if ambiguous && !strings.Contains(op.Text, op.Old) { // an insertion leaves the old lines true
		f.cutOut(op)
	}
	f.doubtNumbers()
	if op.Text != "" {
		f.pieces = append(f.pieces[max(0, len(f.pieces)+1-mostPieces):], &piece{lines: writtenLines(op.Text, at)})
	}
}

// removedLines gives the lines that an edit does not write again.
func removedLines(op clients.FileOp) string {
	written := tellingLines(op.Text)
	return strings.Join(slices.DeleteFunc(strings.Split(op.Old, "\n"), func(text string) bool { return written[text] }), "\n")
}

func tellingLines(text string) map[string]bool {
	lines := map[string]bool{}
	for text := range strings.SplitSeq(text, "\n") {
		if telling(text) {
			lines[text] = true
		}
	}
	return lines
}

// holdsAny reports whether the known text has a telling line of text.
func (f *file) holdsAny(text string) bool {
	wanted := tellingLines(text)
	return slices.ContainsFunc(f.pieces, func(p *piece) bool { return p.holdsAny(wanted) })
}

func (p *piece) holdsAny(wanted map[string]bool) bool {
	return slices.ContainsFunc(p.lines, func(l line) bool { return wanted[l.text] })
}

// doubtNumbers notes that lines were added or removed at an unknown place.
func (f *file) doubtNumbers() {
	for _, p := range f.pieces {
		p.exact = p.whole()
	}
}
