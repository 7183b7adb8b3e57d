package working

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/transcript"
)

// A block ends at the first blank line after leastBlockLines, or at mostBlockLines.
const leastBlockLines, mostBlockLines = 12, 30

// block is the unit that is kept or left out: lines from up to to of a piece.
type block struct {
	file     *file
	piece    *piece
	from, to int
	score    float64
	seen     bool // the view has it already
	kept     bool
}

func (b *block) lines() []line { return b.piece.lines[b.from:b.to] }

// blocks cuts a file's text into blocks, in the order of the file.
func (f *file) blocks() (blocks []*block) {
	pieces := slices.Clone(f.pieces)
	slices.SortStableFunc(pieces, func(a, b *piece) int {
		return cmp.Compare(cmp.Or(a.start, math.MaxInt), cmp.Or(b.start, math.MaxInt))
	})
	for _, p := range pieces {
		from := 0
		for i := range p.lines {
			size, left := i+1-from, len(p.lines)-i-1
			breaks := size >= mostBlockLines || size >= leastBlockLines && p.lines[i].text == ""
			if left == 0 || breaks && left > leastBlockLines/2 {
				blocks, from = append(blocks, &block{file: f, piece: p, from: from, to: i + 1}), i+1
			}
		}
	}
	return blocks
}

// A block's score is the logarithm of its worth: the chance that an edit will
// need it before the next fold, for its size. The weights were fitted to real
// sessions by Poisson regression, adjusted in replays, and rounded.
const (
	// These count against a block, each by its logarithm.
	ageWeight   = 0.3  // replies since its lines were read or written
	queueWeight = 0.25 // files used since its own
	spanWeight  = 0.15 // lines in the narrowest read or edit that showed it
	idleWeight  = 0.3  // replies since the agent changed any file, up to mostIdle
	mostIdle    = 50.0

	// These count for it, or against.
	editedBonus  = 0.7 // the agent wrote some of it
	edgeBonus    = 1.1 // it opens or ends the file, where imports and new code go
	requestBonus = 0.5 // it was read or written for the current request
	namedBonus   = 0.6 // a message or plan has named the file since that request
	stalePenalty = 0.6 // it may have changed, so the agent would read it again anyway
)

// Unlikely blocks are left out even when there is room, which puts off the next fold.
const (
	leastScore  = -3.8
	ampleTokens = 30_000
	scantTokens = 10_000 // the bar rises no further, or a small budget would keep no files
	crowdWeight = 1.65
)

// bar gives the score that a block needs while that many tokens of the view are
// free. The fewer they are, the sooner the next fold comes and writes every
// copy to the cache again, so the more a block costs.
func bar(free int) float64 {
	return leastScore + crowdWeight*math.Log(max(1, ampleTokens/float64(max(scantTokens, free))))
}

// score rates a block of a file after which that many others were used.
func (s *Set) score(b *block, filesSince int) float64 {
	latest, span, edited := b.lines()[0], int32(math.MaxInt32), false
	for _, l := range b.lines() {
		if l.tick > latest.tick {
			latest = l
		}
		span, edited = min(span, l.span), edited || l.edited > 0
	}
	score := -ageWeight*math.Log1p(float64(s.now.reply-int(latest.reply))) -
		queueWeight*math.Log1p(float64(filesSince)) - spanWeight*math.Log(float64(span)) -
		idleWeight*math.Log1p(min(mostIdle, float64(s.now.reply-s.edited)))
	if edited {
		score += editedBonus
	}
	if b.from == 0 && b.piece.start == 1 || b.to == len(b.piece.lines) && b.piece.toEnd {
		score += edgeBonus
	}
	if int(latest.reply) > s.request {
		score += requestBonus
	}
	if b.file.named >= max(1, s.request) {
		score += namedBonus
	}
	if int(latest.tick) < s.lastDisturbance(b.file).tick {
		score -= stalePenalty
	}
	return score
}

// lineSet holds telling lines, without their indentation.
type lineSet map[string]bool

// linesIn gives the lines that the model can read in a view.
func linesIn(view transcript.View) lineSet {
	set := lineSet{}
	add := func(text string) {
		for text := range strings.Lines(text) {
			set[strings.TrimSpace(text)], set[strings.TrimSpace(clients.WithoutNumber(text))] = true, true
		}
	}
	for _, it := range view {
		for i := range it.Entry.Events {
			if ev := &it.Entry.Events[i]; ev.Kind == transcript.Call {
				for _, op := range clients.FileOps(ev, nil) {
					add(op.Text)
				}
			} else if ev.Kind == transcript.Result || ev.Origin == transcript.Injected { // a client may attach files
				text, _ := it.Text(i)
				add(clients.Output(text))
			}
		}
	}
	return set
}

// has reports whether the set holds the lines. Short ones count only if there are no others.
func (set lineSet) has(lines []line) bool {
	judged, short := false, true
	for i := range lines {
		held := set[strings.TrimSpace(lines[i].text)]
		switch {
		case !telling(lines[i].text):
			short = short && held
		case !held:
			return false
		default:
			judged = true
		}
	}
	return judged || short
}

func (set lineSet) add(lines []line) {
	for i := range lines {
		set[strings.TrimSpace(lines[i].text)] = true
	}
}
