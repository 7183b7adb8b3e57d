package quiz

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/report/eval"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// question asks for a word that stands in one result and nowhere else.
type question struct {
	text, answer string
	result       string // what running the tool again would give
}

const (
	blank        = "_____"
	minCueChars  = 16
	maxLineChars = 200
	maxTries     = 20 // for one result, as each reads the whole session
)

var (
	word = textutil.Pattern(`[A-Za-z0-9][A-Za-z0-9_./\-]*[A-Za-z0-9]`)
	// An ordinary word could be guessed from its line.
	unguessable = textutil.Pattern(`[0-9_/]|[a-z][A-Z]`)
)

// questions gives at most limit, on results that every budgeted policy folded.
// It never looks at what a fold holds, so it favours no policy.
func questions(s *eval.Session, views map[eval.Policy]plan.Plan, limit int) []question {
	folded := s.Folded(views[eval.Index].View)
	for policy, p := range views {
		shown := shownWhole(p.View)
		folded = slices.DeleteFunc(folded, func(ev *transcript.Event) bool { return policy != eval.Full && shown[ev.ID] })
	}
	// Ids are hashes, so their order is a fixed shuffle.
	slices.SortFunc(folded, func(a, b *transcript.Event) int { return bytes.Compare(a.ID[:], b.ID[:]) })

	var all strings.Builder
	calls := map[transcript.ID]transcript.Event{}
	for _, e := range s.Entries() {
		for _, ev := range e.Events {
			all.WriteString(ev.Text + "\n")
			if ev.Kind == transcript.Call {
				calls[ev.ID] = ev
			}
		}
	}
	var found []question
	for _, ev := range folded {
		call, ok := calls[ev.Call]
		if !ok || len(ev.Text) > recall.DefaultPageChars || len(found) == limit {
			continue
		}
		result := redact.Text(ev.Text)
		if line, answer := cloze(result, all.String()); answer != "" {
			arg := textutil.Clip(textutil.OneLine(redact.Text(clients.Describe(&call).Arg)), maxLineChars)
			found = append(found, question{answer: answer, result: result, text: fmt.Sprintf(
				"Set the task aside and answer one question. Earlier you made this call, and its result held the line after it.\n%s\n"+
					"What exactly stood in place of %s? Use your tools if you need to. Reply with that text alone, or with UNKNOWN.",
				textutil.Fence(call.Tool+" "+arg+"\n"+line), blank)})
		}
	}
	return found
}

func shownWhole(view transcript.View) map[transcript.ID]bool {
	shown := map[transcript.ID]bool{}
	for _, it := range view {
		if it.Entry == nil {
			continue
		}
		for i, ev := range it.Entry.Events {
			_, swapped := it.Text(i)
			shown[ev.ID] = !swapped
		}
	}
	return shown
}

// cloze blanks a word that the session holds once, in a line that fits no other word.
func cloze(result, session string) (cue, answer string) {
	tries := 0
	for line := range strings.Lines(result) {
		line = strings.TrimSpace(line)
		if len(line) > maxLineChars || strings.Contains(line, "[redacted:") || strings.Contains(line, blank) {
			continue
		}
		for _, at := range word().FindAllStringIndex(line, -1) {
			before, answer, after := line[:at[0]], line[at[0]:at[1]], line[at[1]:]
			if len(answer) < 6 || len(before)+len(after) < minCueChars || !unguessable().MatchString(answer) {
				continue
			}
			if tries++; tries > maxTries {
				return "", ""
			}
			if strings.Count(session, answer) == 1 && (strings.Count(result, before) == 1 || strings.Count(result, after) == 1) {
				return before + blank + after, answer
			}
		}
	}
	return "", ""
}

func (q question) answeredBy(reply string) bool {
	return slices.Contains(word().FindAllString(reply, -1), q.answer)
}
