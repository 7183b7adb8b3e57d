package eval

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// visibleText is the text of the view that the model has now.
type visibleText struct {
	messages []string
	// searched holds, for each text, how many messages are known to lack it, or
	// found. It spares searching them again for as long as the view only grows.
	searched map[string]int
}

const found = -1

// textsOf gives what can be read in each item of a view, given that of each entry on its path.
func textsOf(view transcript.View, entries []string) []string {
	messages := make([]string, len(view))
	for i, it := range view {
		switch {
		case it.Record != nil:
			messages[i] = it.Record.Text
		case it.Untouched():
			messages[i] = entries[it.Position]
		default:
			texts := make([]string, len(it.Entry.Events))
			for j := range texts {
				texts[j], _ = it.Text(j)
			}
			messages[i] = strings.Join(texts, "\n")
		}
	}
	return messages
}

func (v *visibleText) replace(messages []string) {
	grew := len(messages) >= len(v.messages) && slices.Equal(v.messages, messages[:len(v.messages)])
	if !grew || v.searched == nil {
		v.searched = map[string]int{}
	}
	v.messages = messages
}

func (v *visibleText) has(text string) bool {
	from := v.searched[text]
	if from == found {
		return true
	}
	for _, m := range slices.Backward(v.messages[from:]) {
		if strings.Contains(m, text) {
			v.searched[text] = found
			return true
		}
	}
	v.searched[text] = len(v.messages)
	return false
}

// hasPieces reports whether literal is in view in at most so many pieces, cut
// at slashes. Taking the longest piece each time never needs more of them.
func (v *visibleText) hasPieces(literal string, pieces int) bool {
	if v.has(literal) {
		return true
	}
	for cut := len(literal); pieces > 1; {
		cut = strings.LastIndexByte(literal[:cut], '/')
		if cut <= 0 {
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
func (v *visibleText) hasCall(r repeat) bool {
	return v.has(textutil.Head(r.arg, repeatChars)) ||
		r.folder != "" && v.has(textutil.Head(strings.ReplaceAll(r.arg, r.folder+"/", ""), repeatChars))
}
