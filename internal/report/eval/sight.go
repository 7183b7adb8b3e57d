package eval

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// sight is the text of the view that the model has now.
type sight struct {
	messages []sighted
	// looked holds how many messages were searched in vain for each text, or
	// found. It lasts as long as views only grow.
	looked map[string]int
}

type sighted struct {
	text   string
	tokens int
}

const found = -1

// show replaces the view, and gives the tokens in its leading messages that
// the previous view had too.
func (v *sight) show(s *Session, view transcript.View, tokens []int) (shared int) {
	next := make([]sighted, len(view))
	for i, it := range view {
		switch {
		case it.Record != nil:
			next[i] = sighted{it.Record.Text, FourChars.Text(it.Record.Text)}
		case it.Untouched():
			next[i] = sighted{s.texts[it.Position], tokens[it.Position]}
		default:
			texts := make([]string, len(it.Entry.Events))
			for j := range texts {
				texts[j], _ = it.Text(j)
				next[i].tokens += FourChars.Text(texts[j])
			}
			next[i].text = strings.Join(texts, "\n")
		}
	}
	return v.replace(next)
}

func (v *sight) replace(next []sighted) (shared int) {
	same := 0
	for ; same < min(len(next), len(v.messages)) && next[same] == v.messages[same]; same++ {
		shared += next[same].tokens
	}
	if same < len(v.messages) || v.looked == nil {
		v.looked = map[string]int{}
	}
	v.messages = next
	return shared
}

func (v *sight) has(text string) bool {
	from := v.looked[text]
	if from == found {
		return true
	}
	for _, m := range slices.Backward(v.messages[from:]) {
		if strings.Contains(m.text, text) {
			v.looked[text] = found
			return true
		}
	}
	v.looked[text] = len(v.messages)
	return false
}

// hasPieces reports whether literal is in view in at most so many pieces, cut
// at slashes. Taking the longest piece each time never needs more of them.
func (v *sight) hasPieces(literal string, pieces int) bool {
	if v.has(literal) {
		return true
	}
	for cut := len(literal); pieces > 1; {
		if cut = strings.LastIndexByte(literal[:cut], '/'); cut <= 0 {
			break
		}
		if v.has(literal[:cut]) {
			return v.hasPieces(literal[cut+1:], pieces-1)
		}
	}
	return false
}

// hasCall reports whether the start of a call's argument is in view, with or
// without the working folder.
func (v *sight) hasCall(r repeat) bool {
	return v.has(textutil.Head(r.arg, repeatChars)) ||
		r.folder != "" && v.has(textutil.Head(strings.ReplaceAll(r.arg, r.folder+"/", ""), repeatChars))
}
