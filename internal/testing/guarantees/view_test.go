package guarantees

import (
	"regexp"
	"slices"
	"strings"

	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

// A view is a request that the provider accepted, set beside the client's history.
type view struct {
	*fake.Request
	turns []turn // the client's history at the time
	// place gives each turn's message in the request, or -1 if it was omitted.
	place []int

	folds   []string // text beside the messages that the client did not write
	spills  map[int]string
	answers []string // to the model's recall
}

func newView(req *fake.Request, turns []turn) *view {
	v := &view{Request: req, turns: turns, place: slices.Repeat([]int{-1}, len(turns)), spills: map[int]string{}}
	for at, m := range req.Messages {
		if i := slices.IndexFunc(turns, func(t turn) bool { return t.kind != result && t.text == m.Text }); i >= 0 {
			v.place[i] = at
		} else if m.Text != "" {
			v.folds = append(v.folds, m.Text)
		}
		for _, shown := range m.Results {
			i := slices.IndexFunc(turns, func(t turn) bool { return t.callID == shown.ID })
			if i < 0 {
				v.answers = append(v.answers, shown.Text)
				continue
			}
			v.place[i] = at
			if shown.Text != turns[i].text {
				v.spills[i] = shown.Text
			}
		}
	}
	return v
}

func (v *view) fold() string { return strings.Join(v.folds, "\n") }

// whole reports whether turn i is shown as the client sent it.
func (v *view) whole(i int) bool {
	_, spilled := v.spills[i]
	return v.place[i] >= 0 && !spilled
}

// written gives every text in the view that Unelide wrote.
func (v *view) written() []string {
	texts := slices.Concat(v.folds, v.answers)
	for _, preview := range v.spills {
		texts = append(texts, preview)
	}
	return texts
}

// last finds the newest turn of a kind, or gives -1.
func (v *view) last(k kind) int {
	for i, t := range slices.Backward(v.turns) {
		if t.kind == k {
			return i
		}
	}
	return -1
}

var refPattern = regexp.MustCompile(`\br-[0-9a-z]+`)

// refsIn leaves out the imitation's ref, and what a cut leaves of it.
func refsIn(text string) []string {
	return slices.DeleteFunc(refPattern.FindAllString(text, -1), func(ref string) bool { return strings.HasPrefix(madeUpRef, ref) })
}

// recalling reports whether the view ends with an answer to the model's recall.
func (v *view) recalling() bool {
	results := v.Messages[len(v.Messages)-1].Results
	return len(results) > 0 && strings.HasPrefix(results[0].ID, recallID)
}
