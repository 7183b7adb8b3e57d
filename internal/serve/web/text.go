package web

import (
	"fmt"
	"html/template"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/report/stats"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
)

const (
	lineChars = 160
	nameChars = 80
)

var functions = template.FuncMap{
	"clean": clean, "name": name, "refs": refs, "short": short, "percent": percent, "when": when,
	"number": textutil.Number, "count": textutil.Count, "upTo": upTo, "lessBy": stats.LessBy,
	"list": func(items ...string) []string { return items },
}

// clean makes stored text fit to show. Text is cut only after this, since half
// a secret would not be recognised.
func clean(s string) string { return textutil.Printable(redact.Text(s)) }

// name is clean for what should be a word or two, such as a tool or a branch.
func name(s string) string { return line(clean(s), nameChars) }

// line gives the start of clean text on one line.
func line(s string, chars int) string {
	return textutil.Clip(textutil.OneLine(textutil.Head(strings.TrimSpace(s), 8*chars)), chars)
}

// gist gives a call's arguments without the JSON around them.
func gist(arguments string) string {
	object := gjson.Parse(arguments)
	if !object.IsObject() {
		return arguments
	}
	var values []string
	for _, value := range object.ForEach {
		values = append(values, value.String())
	}
	return clean(strings.Join(values, " · ")) // decoding may have uncovered something
}

// piece is a run of text, which a pattern matched or not.
type piece struct {
	Text  string
	Match bool
}

var refPattern = textutil.Pattern(`\br-[0-9a-hjkmnp-tv-z]{8,26}\b`)

func refs(text string) []piece { return split(text, refPattern()) }

// split cuts text around a pattern, so that a template can mark up the matches
// and still escape everything.
func split(text string, pattern *regexp.Regexp) []piece {
	var out []piece
	done := 0
	for _, at := range pattern.FindAllStringIndex(text, -1) {
		out = append(out, piece{Text: text[done:at[0]]}, piece{Text: text[at[0]:at[1]], Match: true})
		done = at[1]
	}
	return append(out, piece{Text: text[done:]})
}

// short writes a count to three figures, as in 44.5k.
func short(n int) string {
	value, unit := float64(n), ""
	for _, next := range []string{"k", "M", "B"} {
		if value >= 999.5 {
			value, unit = value/1000, next
		}
	}
	return strconv.FormatFloat(value, 'g', 3, 64) + unit
}

func percent(share float64) string { return fmt.Sprintf("%d%%", int(math.Round(100*share))) }

func share[T int | float64](part, whole T) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

func when(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format("2 Jan 2006, 15:04")
}
