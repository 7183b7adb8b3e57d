package index

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/textutil"
)

const chatterChars = 50 // a remark this short only announces the next call

// A remark's conclusion tends to come last.
var remarkExtent = extent{head: 280, tail: 200}

// remarks chooses among what the agent said while it worked. On a long run
// that is the only account of what it found and decided.
type remarks struct {
	lines  []string // in time order
	ranked []int
}

// finding marks a remark that reports something, rather than announcing a call.
var finding = textutil.Pattern(`(?i)\b(found|because|cause|instead|turns out|the (issue|problem|bug|fix)|fail(s|ed|ing|ure)|pass(es|ed)|confirm(s|ed)|decid|actually|but|so)\b`)

func newRemarks(w *writer) renderer {
	r := &remarks{}
	var scores []float64
	answers := 0 // a final answer sums up the remarks before it
	for i := len(w.speech) - 1; i >= 0; i-- {
		s := &w.speech[i]
		answers += count(s.final)
		if s.speaker != agent || s.final || !w.folded(s.at) || len(s.text) < chatterChars {
			continue
		}
		if s.remark == "" {
			s.remark = fmt.Sprintf("[%s %s] %s\n", agent, s.ref, excerpt(textutil.OneLine(s.text), remarkExtent))
			s.isFinding = finding().MatchString(s.remark)
		}
		if !s.isFinding && answers > 0 {
			continue
		}
		r.ranked, r.lines = append(r.ranked, len(r.lines)), append(r.lines, s.remark)
		scores = append(scores, float64(1+3*count(s.isFinding))*w.fade(s.step)/float64(1+4*answers))
	}
	slices.SortStableFunc(r.ranked, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	slices.Reverse(r.lines)
	for i := range r.ranked {
		r.ranked[i] = len(r.lines) - 1 - r.ranked[i]
	}
	return r
}

func (r *remarks) render(left int) string {
	chosen := make([]string, len(r.lines))
	for _, i := range r.ranked {
		if len(r.lines[i]) <= left {
			left -= len(r.lines[i])
			chosen[i] = r.lines[i]
		}
	}
	return strings.Join(chosen, "")
}
