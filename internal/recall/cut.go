package recall

import (
	"strings"
	"unicode/utf8"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/textutil"
)

const (
	wordBytes   = 80   // a longer run of name characters may be cut
	handleBytes = 2000 // an excerpt leaves out a longer handle rather than grow
	refBytes    = 32   // more than the longest ref
)

var refPattern = textutil.Pattern(`r-[0-9a-z]{8,26}`)

// around gives the nearest cuts at or before i, and at or after it, that part no
// character, word, ref or handle. A handle is a tool's own cursor or spill path.
func around(text string, i int) (before, after int) {
	before, after = wordAround(text, i)
	before, _ = literalAround(text, before)
	_, after = literalAround(text, after)
	return before, after
}

func wordAround(text string, i int) (before, after int) {
	for n := 1; n < utf8.UTFMax && i > 0 && i < len(text) && !utf8.RuneStart(text[i]); n++ {
		i--
	}
	inside := func(at int) bool {
		return at > 0 && at < len(text) && textutil.NameByte(text[at-1]) && textutil.NameByte(text[at])
	}
	before, after = i, i
	for inside(before) && after-before <= wordBytes {
		before--
	}
	for inside(after) && after-before <= wordBytes {
		after++
	}
	if after-before > wordBytes {
		return i, i
	}
	return before, after
}

// literalAround gives the ends of the ref or handle that a cut at i would part,
// or i twice.
func literalAround(text string, i int) (start, end int) {
	start, end = i, i
	if i == 0 || i == len(text) {
		return start, end
	}
	// Handles gives only the last few in a text, so it is asked about ever wider
	// stretches around the cut.
	for reach := handleBytes / 16; reach <= handleBytes; reach *= 4 {
		for _, h := range clients.Handles(text[max(0, i-reach):min(len(text), i+reach)]) {
			from := max(0, i-len(h)+1)
			if at := strings.Index(text[from:min(len(text), i+len(h)-1)], h); at >= 0 {
				start, end = min(start, from+at), max(end, from+at+len(h))
			}
		}
	}
	from := max(0, i-refBytes)
	for _, m := range refPattern().FindAllStringIndex(text[from:min(len(text), i+refBytes)], -1) {
		if from+m[0] < i && i < from+m[1] {
			start, end = min(start, from+m[0]), max(end, from+m[1])
		}
	}
	return start, end
}

// excerpt gives about chars characters around the match text[start:end], with
// an ellipsis on each side that it cut, and the offset at which it stopped.
func excerpt(text string, start, end, chars int) (part string, stop int) {
	// Near the end of the text, the lead-in takes the room that is left.
	rest := textutil.Chars(textutil.Head(text[start:], chars))
	lead := textutil.Tail(text[:start], max(chars/3, chars-rest))
	from := start - len(lead)
	to := from + len(textutil.Head(text[from:], chars))

	// An edge moves inwards, unless that would lose some of the match.
	if before, after := around(text, from); after > start && after-before <= handleBytes {
		from = before
	} else {
		from = after
	}
	if before, after := around(text, to); before < end && after-before <= handleBytes {
		to = after
	} else {
		stop, to = after, before
	}
	if from >= to {
		return "…", max(stop, from)
	}
	part = text[from:to]
	if from > 0 {
		part = "…" + part
	}
	if strings.TrimSpace(text[to:]) != "" {
		part += "…"
	}
	return part, to
}

// pageEnd gives the end of the page that starts at from. A page holds whole
// lines, unless that would leave more than half of it empty. It is never empty
// while text remains.
func pageEnd(text string, from, chars int) int {
	page := textutil.Head(text[from:], chars)
	end := from + len(page)
	if end == len(text) {
		return end
	}
	if i := strings.LastIndexByte(page, '\n'); i >= len(page)/2 {
		return from + i + 1
	}
	if before, _ := around(text, end); before > from {
		return before
	}
	return end
}
