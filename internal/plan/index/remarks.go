package index

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/textutil"
)

const remarksHeading = "Remarks: the latest of what the agent said between calls, oldest first. They are not decisions, and may be disproved by now"

const (
	chatterChars  = 40  // a remark with less than this to report is left out, unless it is a finding
	mostRemarks   = 300 // the newest are the only candidates
	recentRemarks = 4   // before these, only findings are shown
)

// A remark's conclusion tends to come last.
var remarkExtent = extent{head: 280, tail: 200}

// The labels of a remark. An intention still says what the agent meant to do.
const (
	remarkLabel    = "remark"
	intentionLabel = "intention"
)

// remarks are what the agent said while it worked, the newest first. On a long
// run that is the only account of what it found.
type remarks []string

// remark is the line for something that the agent said between calls.
type remark struct {
	line      string // empty if it reports nothing
	isFinding bool
}

var (
	finding = textutil.Pattern(`(?i)\b(found|because|cause|instead|turns out|the (issue|problem|bug|fix)|fail(s|ed|ing|ure)|pass(es|ed)?|confirm(s|ed)|decid\w+|actually|but|so` +
		`|fixed|resolved|works|green|already|never|wrong|mistake|false (alarm|positive)|unrelated|not)\b|n['’]t\b`)
	// reports matches a sentence that tells something, though it opens like a lead-in.
	reports = textutil.Pattern(`(?i)\b(because|instead|rather than|i['’]m (seeing|getting|hitting|finding|noticing))\b`)
	intent  = textutil.Pattern(`(?i)\b(let me|let['’]s|(i|we)['’]ll|i will|i['’]m (now |going to |\w+ing\b)|i (need|want|should|plan) )`)
	leadIn  = textutil.Pattern(`(?i)^((now|next|first|then|ok|okay|good|also|so),? )*(let me|let['’]s|i['’]ll|i will|i['’]m (now |going to |\w+ing\b)|i (need|want) to)|^(now|next),? \w.*:$`)
	// filler matches a sentence that says only that the agent is content.
	filler   = textutil.Pattern(`(?i)^(perfect|great|good|excellent|ok|okay)[.!]$|^(now )?i (now )?(have|understand) [\w ]*\b(i need|information|context|picture|understanding|flow)[.!]$`)
	sentence = textutil.Pattern(`.+?(?:[.!?:](?: |$)|$)`)
)

// substance drops the sentences that are filler or only announce the next step.
func substance(line string) string {
	var kept strings.Builder
	cut := false
	for _, text := range sentence().FindAllString(line, -1) {
		bare := strings.TrimSpace(text)
		// Without its lead-in, what follows a colon would read as a fact.
		if filler().MatchString(bare) || !strings.HasSuffix(text, ": ") && leadIn().MatchString(bare) && !reports().MatchString(text) {
			cut = kept.Len() > 0
			continue
		}
		if cut {
			kept.WriteString("[…] ")
		}
		kept.WriteString(text)
		cut = false
	}
	return strings.TrimSpace(kept.String())
}

func newRemark(s *speech) *remark {
	text := excerpt(substance(excerpt(textutil.OneLine(s.text), extent{4 * fullChars, fullChars})), remarkExtent)
	label, isFinding := remarkLabel, finding().MatchString(text)
	if len(text) < chatterChars && !isFinding {
		return &remark{}
	}
	if intent().MatchString(text) {
		label = intentionLabel
	}
	return &remark{fmt.Sprintf("[%s %s] %s\n", label, s.ref, text), isFinding}
}

// newRemarks goes back no further than two full answers, each of which sums up
// the remarks before it. A short one, such as "Done.", does not.
func newRemarks(w *writer) renderer {
	var r remarks
	answers := 0
	for i := len(w.speech) - 1; i >= max(0, len(w.speech)-mostRemarks) && answers < 2; i-- {
		s := &w.speech[i]
		answers += count(s.final && len(s.text) > gistChars)
		if s.speaker != agent || s.final || !w.folded(s.at) {
			continue
		}
		if s.remark == nil {
			s.remark = newRemark(s)
		}
		if s.remark.isFinding || s.remark.line != "" && answers == 0 && len(r) < recentRemarks {
			r = append(r, s.remark.line)
		}
	}
	return r
}

// render stops at the first remark that does not fit. Were an older one shown
// without it, a problem or a guess could stand without what settled it.
func (r remarks) render(left int) string {
	var chosen []string
	for _, line := range r {
		left -= len(line)
		if left < 0 {
			break
		}
		chosen = append(chosen, line)
	}
	slices.Reverse(chosen)
	return strings.Join(chosen, "")
}
