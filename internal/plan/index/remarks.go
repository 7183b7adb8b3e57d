package index

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/textutil"
)

const remarksHeading = "Remarks: some of what the agent said between calls, oldest first. They are not decisions, and may be disproved by now"

const (
	chatterChars = 40  // a remark with less than this to report is left out
	mostRemarks  = 300 // the newest are the only candidates
)

// A remark's conclusion tends to come last.
var remarkExtent = extent{head: 280, tail: 200}

// The labels of a remark. An intention still says what the agent meant to do.
const (
	remarkLabel    = "remark"
	intentionLabel = "intention"
)

// remarks chooses among what the agent said while it worked. On a long run
// that is the only account of what it found.
type remarks struct {
	lines  []string // in time order
	ranked []int
}

// remark is the line for something that the agent said between calls.
type remark struct {
	line      string // empty if it reports nothing
	isFinding bool
}

var (
	finding  = textutil.Pattern(`(?i)\b(found|because|cause|instead|turns out|the (issue|problem|bug|fix)|fail(s|ed|ing|ure)|pass(es|ed)|confirm(s|ed)|decid|actually|but|so)\b`)
	reason   = textutil.Pattern(`(?i)\b(because|instead|since|rather than)\b`)
	intent   = textutil.Pattern(`(?i)\b(let me|let['’]s|(i|we)['’]ll|i will|i['’]m (now |going to |\w+ing\b)|i (need|want|should|plan) )`)
	leadIn   = textutil.Pattern(`(?i)^((now|next|first|then|ok|okay|good|also|so),? )*(let me|let['’]s|i['’]ll|i will|i['’]m (now |going to |\w+ing\b)|i (need|want) to)|^(now|next),? \w.*:$`)
	sentence = textutil.Pattern(`.+?(?:[.!?:](?: |$)|$)`)
)

// newRemark drops the sentences that only announce the next call.
func newRemark(s *speech) *remark {
	var kept strings.Builder
	cut := false
	for _, text := range sentence().FindAllString(excerpt(textutil.OneLine(s.text), extent{4 * fullChars, fullChars}), -1) {
		// Without its lead-in, what follows a colon would read as a fact.
		if !strings.HasSuffix(text, ": ") && leadIn().MatchString(strings.TrimSpace(text)) && !reason().MatchString(text) {
			cut = kept.Len() > 0
			continue
		}
		if cut {
			kept.WriteString("[…] ")
		}
		kept.WriteString(text)
		cut = false
	}
	text, label := excerpt(strings.TrimSpace(kept.String()), remarkExtent), remarkLabel
	if len(text) < chatterChars {
		return &remark{}
	}
	if intent().MatchString(text) {
		label = intentionLabel
	}
	return &remark{fmt.Sprintf("[%s %s] %s\n", label, s.ref, text), finding().MatchString(text)}
}

func newRemarks(w *writer) renderer {
	r := &remarks{}
	var scores []float64
	answers := 0 // a final answer sums up the remarks before it
	for i := len(w.speech) - 1; i >= max(0, len(w.speech)-mostRemarks); i-- {
		s := &w.speech[i]
		answers += count(s.final)
		if s.speaker != agent || s.final || !w.folded(s.at) {
			continue
		}
		if s.remark == nil {
			s.remark = newRemark(s)
		}
		if s.remark.line == "" || !s.remark.isFinding && answers > 0 {
			continue
		}
		r.ranked, r.lines = append(r.ranked, len(r.lines)), append(r.lines, s.remark.line)
		scores = append(scores, float64(1+3*count(s.remark.isFinding))*w.fade(s.step)/float64(1+4*answers))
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
