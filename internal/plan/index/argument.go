package index

import (
	"path"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/textutil"
)

// Sizes of a row's argument, in characters.
const (
	argChars     = 110
	jobChars     = 80
	commandChars = 180 // for tests, whose filters matter, and for several steps
)

const mostSteps = 5

// quotedDocument matches a long message that is passed through cat, such as a
// commit's, and takes its first words.
var quotedDocument = textutil.Pattern(`"\$\(cat <<'?EOF'? (.{1,60}) .*?EOF \)"`)

// argument gives the call's telling argument, in at most about that many characters.
func (w *writer) argument(c *call, most int) string {
	if c.outline == nil {
		for _, step := range c.Outline() {
			c.outline = append(c.outline, quotedDocument().ReplaceAllString(step, `"$1…"`))
		}
	}
	steps := make([]string, len(c.outline))
	for i, step := range c.outline {
		steps[i] = w.relative(step)
	}
	chars := argChars
	if c.Test || len(steps) > 1 {
		chars = commandChars
	}
	text := shorten(steps, min(chars, most))
	folder := strings.TrimRight(c.Folder, "/")
	if folder != "" && folder != "." && folder != w.folder {
		text += " (in " + textutil.Clip(path.Base(textutil.OneLine(folder)), 40) + ")"
	}
	return text
}

var withoutRedirects = strings.NewReplacer(" 2>&1", "", " 2>/dev/null", "")

// longPath matches a deep absolute path. Its last two names are enough to know it by.
var longPath = textutil.Pattern(`([ ='"])(?:/[\w.@-]+){3,}((?:/[\w.@-]+){2})`)

// shorten joins a command's steps in about that many characters. Each step is
// cut on its own, so that a commit or a test in the middle still shows.
func shorten(steps []string, chars int) string {
	if whole := strings.Join(steps, " "); textutil.Chars(whole) <= chars {
		return whole
	}
	if telling := slices.DeleteFunc(slices.Clone(steps), isCaption); len(telling) > 0 {
		steps = telling
	}
	steps = fewer(steps)
	// The shortest go first, and leave what they don't need to the others.
	order := make([]int, len(steps))
	for i := range steps {
		order[i], steps[i] = i, withoutRedirects.Replace(steps[i])
		if len(steps[i]) > chars/len(steps) {
			steps[i] = longPath().ReplaceAllString(steps[i], "$1…$2")
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(steps[a]) - len(steps[b]) })
	for done, i := range order {
		steps[i] = withoutMiddle(steps[i], chars/(len(order)-done))
		chars -= textutil.Chars(steps[i]) + 1
	}
	return strings.TrimRight(strings.Join(steps, " "), " &;")
}

// fewer keeps mostSteps steps, and marks where it left some out. Those that
// only look go first, and then the earliest.
func fewer(steps []string) (kept []string) {
	dropped, over := make([]bool, len(steps)), len(steps)-mostSteps
	for _, goes := range []func(string) bool{clients.OnlyLooks, func(string) bool { return true }} {
		for i := 1; i < len(steps) && over > 0; i++ {
			if !dropped[i] && goes(steps[i]) {
				dropped[i], over = true, over-1
			}
		}
	}
	for i, step := range steps {
		if !dropped[i] {
			kept = append(kept, step)
		} else if !dropped[i-1] {
			kept = append(kept, "…")
		}
	}
	return kept
}

// isCaption reports whether a step only prints a heading for the others' output.
func isCaption(step string) bool {
	return (strings.HasPrefix(step, "echo ") || strings.HasPrefix(step, "printf ")) && !strings.ContainsAny(step, ">|$")
}

// withoutMiddle shortens a text whose end says as much as its start. The end is
// made of whole words, since part of a path would mislead.
func withoutMiddle(text string, chars int) string {
	const leastChars = 24
	chars = max(chars, leastChars)
	if textutil.Chars(text) <= chars {
		return text
	}
	_, tail, _ := strings.Cut(textutil.Tail(text, chars*45/100), " ")
	if last := text[strings.LastIndexByte(text, ' ')+1:]; tail == "" && len(last) <= chars*3/2 {
		tail = last
	}
	if tail == "" {
		return textutil.Clip(text, chars)
	}
	head := strings.TrimRight(textutil.Clip(text, max(chars*55/100, chars-len(tail))), " …")
	if len(head)+len(" … ")+len(tail) >= len(text) {
		return text
	}
	return head + " … " + tail
}
