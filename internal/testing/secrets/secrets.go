// Package secrets is a table of made-up secrets in their usual places, of text
// that only looks like them, and of the ways in which tools decorate both. The
// labels are a model's.
package secrets

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// A Form is a text, and the pieces of it that no output may hold.
type Form struct {
	Text   string
	Pieces []string
}

const (
	lowers = "bcdfghjkmnpqrstvwz"
	uppers = "BCDFGHJKMNPQRSTVWZ"
	digits = "23456789"
)

// slot is a place for a value: W is a word, P a password with digits, and R, H
// and U are so many random, hexadecimal or upper-case characters.
var slot = regexp.MustCompile(`«([WPRHU])(\d*)»`)

// fill gives each slot a value of its own, so that a leak names its form.
func fill(template string, rng *rand.Rand) (f Form) {
	draw := func(n int, alphabets ...string) string {
		value := make([]byte, n)
		for i := range value {
			from := alphabets[i%len(alphabets)]
			value[i] = from[rng.IntN(len(from))]
		}
		return string(value)
	}
	f.Text = slot.ReplaceAllStringFunc(template, func(m string) (value string) {
		parts, n := slot.FindStringSubmatch(m), 0
		_, _ = fmt.Sscan(parts[2], &n) // W and P have no length
		switch parts[1] {
		case "W":
			value = draw(10, lowers, "aeiou")
		case "P":
			value = draw(1, uppers) + draw(7, "aeiou", lowers) + draw(2, digits)
		case "R":
			value = draw(n, lowers, uppers, digits, uppers+lowers)
		case "H":
			value = draw(n, "abcdef", digits, digits+"abcdef")
		case "U":
			value = draw(n, uppers, uppers, "234567")
		}
		f.Pieces = append(f.Pieces, value)
		return value
	})
	return f
}

// rows reads a table: one form to a line, with ⏎ for a line break. A · keeps a
// scanner from taking the source for a real key.
func rows(table string, seed uint64) (all []Form) {
	rng := rand.New(rand.NewPCG(seed, 1))
	for line := range strings.SplitSeq(strings.TrimSpace(table), "\n") {
		all = append(all, fill(strings.NewReplacer("⏎", "\n", "·", "", "‘", "`").Replace(line), rng))
	}
	return all
}

// Forms gives the texts that hold a secret. Each seed gives other values.
func Forms(seed uint64) []Form { return rows(forms, seed) }

// LookAlikes gives the texts that must stay as they are.
func LookAlikes(seed uint64) []Form { return rows(lookAlikes, seed) }

// A Decoration shows a file's text as some tool would.
type Decoration struct {
	Name  string
	Apply func(text string) string
}

var (
	word    = regexp.MustCompile(`\w+`)
	forHTML = strings.NewReplacer("&", `\u0026`, "<", `\u003c`, ">", `\u003e`, "'", `\u0027`, "=", `\u003d`)
	telling = regexp.MustCompile(`(?i)pass|secret|token|key|name`)
)

// Decorations lists them all, the bare text first.
var Decorations = []Decoration{
	{"none", func(s string) string { return s }},
	{"CRLF", func(s string) string { return strings.ReplaceAll(s+"\n", "\n", "\r\n") }},
	{"grep --color", grepColour},
	{"highlighted", func(s string) string { return word.ReplaceAllString(s, "\x1b[38;5;81m$0\x1b(B\x1b[m") }},
	{"Read", numbered("%6d→%s")},
	{"cat -n", numbered("%6d\t%s")},
	{"numbers and bars", numbered("%05d| %s")},
	{"grep -n", numbered("%d:%s")},
	{"grep -rn", numbered("deploy/app.conf:%d:%s")},
	{"grep -r", prefixed("deploy/app.conf:")},
	{"grep context", numbered("deploy/app.conf-%d-%s")},
	{"added lines", prefixed("+")},
	{"removed lines", prefixed("-")},
	{"container log", prefixed("web-1  | ")},
	{"JSON string", func(s string) string { return `{"output":` + encode(s) + `}` }},
	{"JSON for HTML", func(s string) string { return `{"output":` + forHTML.Replace(encode(s)) + `}` }},
	{"list of lines", func(s string) string { return `{"lines":` + encode(strings.Split(prefixed("+")(s), "\n")) + `}` }},
	{"all at once", func(s string) string { return `{"output":` + encode(grepColour(numbered("%6d\t%s")(s))) + `}` }},
}

func grepColour(s string) string {
	return telling.ReplaceAllString(s, "\x1b[01;31m\x1b[K$0\x1b[m\x1b[K")
}

func numbered(format string) func(string) string {
	return func(s string) string {
		lines := strings.Split(s, "\n")
		for i, line := range lines {
			lines[i] = fmt.Sprintf(format, i+9, line)
		}
		return strings.Join(lines, "\n")
	}
}

func prefixed(prefix string) func(string) string {
	return func(s string) string { return prefix + strings.ReplaceAll(s, "\n", "\n"+prefix) }
}

func encode(v any) string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v) // strings cannot fail
	return strings.TrimSpace(b.String())
}
