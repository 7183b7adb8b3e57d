package index

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/textutil"
)

const threadHeading = "Thread: requests and final answers, oldest first"

// Sizes in the thread, in characters.
const (
	recentLines   = 20
	gistChars     = 240 // Clip may back up; at least the first 200 must remain
	shortChars    = 500 // a request this short is shown whole
	bareChars     = 40  // a request this short means nothing without its question
	questionChars = 260
	fullChars     = 1_200
	whole         = math.MaxInt
)

// mostWishes bounds one pass over the thread, and so the work in a long session.
const mostWishes = 400

// thread chooses how much of each request and final answer to show.
type thread struct {
	lines  []threadLine
	wishes []wish // most wanted first

	written map[wish]string // a thread is rendered at several sizes
}

type threadLine struct {
	*speech
	pinned bool
}

// extent is how many characters of a text show, from its start and its end.
type extent struct{ head, tail int }

// A wish asks for that much of one line. Wishes are granted in order while
// there is room, so a line grows as later ones ask for more of it.
type wish struct {
	line int
	extent
}

// rule finds requests that are likely to hold for the rest of the session.
var rule = textutil.Pattern(`(?i)\b(always|never|don'?t|do not|must|avoid|only|from now on|remember|make sure|no more|stop|prefer)\b`)

var replyOpening = textutil.Pattern(`(?i)^(y(es|eah?|ep|up)|no(pe)?|nah|ok(ay)?|sure|agreed|(don'?t )?do (it|that))\b`)

// isReply reports whether the user's words need the agent's before them, as "no, leave it" does.
func (l threadLine) isReply() bool {
	return l.speaker == user && (len(l.text) <= bareChars || len(l.text) <= gistChars && replyOpening().MatchString(l.text))
}

func newThread(w *writer) renderer {
	t := &thread{written: map[wish]string{}}
	for i := range w.speech {
		if s := &w.speech[i]; w.From <= s.at && s.at < w.To && (s.speaker != agent || s.final) {
			t.lines = append(t.lines, threadLine{s, w.pinned(s.at)})
		}
	}
	// pass wishes for that extent of each wanted line among the newest.
	pass := func(newest int, e extent, want func(threadLine) bool) {
		full := len(t.wishes) + mostWishes
		for i := len(t.lines) - 1; i >= 0 && i >= len(t.lines)-newest && len(t.wishes) < full; i-- {
			if !want(t.lines[i]) {
				continue
			}
			t.wishes = append(t.wishes, wish{i, e})
			if t.lines[i].isReply() && i > 0 && t.lines[i-1].speaker == agent {
				t.wishes = append(t.wishes, wish{i - 1, extent{tail: questionChars}})
			}
		}
	}
	anyone := func(threadLine) bool { return true }
	request := func(l threadLine) bool { return l.speaker != agent }
	short := func(l threadLine) bool {
		return l.speaker == user && len(textutil.Head(l.text, shortChars)) == len(l.text)
	}

	for i := len(t.lines) - 1; i >= max(0, len(t.lines)-recentLines); i-- {
		t.wishes = append(t.wishes, wish{i, extent{head: gistChars}})
		w.recentThreadStart = t.lines[i].at
		w.recentThreadBytes += len(t.show(wish{i, extent{head: gistChars}}))
	}
	w.recentThreadBytes += headingBytes(threadHeading) + gapBytes
	pass(1, extent{head: fullChars / 2, tail: questionChars}, anyone)
	// The first message is often only a greeting, and the task comes next.
	if i := slices.IndexFunc(t.lines, func(l threadLine) bool { return l.speaker == user && len(l.text) > bareChars }); i >= 0 {
		t.wishes = append(t.wishes, wish{i, extent{head: shortChars}})
	}
	pass(whole, extent{head: shortChars}, func(l threadLine) bool { return short(l) && l.rule })
	pass(recentLines, extent{head: shortChars}, short)
	pass(4, extent{head: fullChars, tail: questionChars}, anyone)
	pass(whole, extent{head: shortChars}, short)
	pass(whole, extent{head: gistChars}, request)
	pass(recentLines, extent{head: fullChars, tail: questionChars}, request)
	pass(whole, extent{head: gistChars}, anyone)
	pass(4, extent{head: 3 * fullChars, tail: fullChars}, anyone)
	pass(recentLines, extent{head: fullChars, tail: questionChars}, anyone)
	pass(whole, extent{head: fullChars, tail: questionChars}, anyone)
	return t
}

// gapBytes is room for one line that counts what was left out.
const gapBytes = 64

func (t *thread) render(bytes int) string {
	shown := make([]string, len(t.lines))
	extents := make([]extent, len(t.lines))
	absent := func(i int) bool { return i >= 0 && i < len(shown) && shown[i] == "" }
	left := bytes - gapBytes
	for _, w := range t.wishes {
		if left < len("[user r-01234567] y") {
			break
		}
		e := extent{max(w.head, extents[w.line].head), max(w.tail, extents[w.line].tail)}
		if e == extents[w.line] {
			continue
		}
		text := t.show(wish{w.line, e})
		cost := len(text) - len(shown[w.line])
		if absent(w.line) && absent(w.line-1) == absent(w.line+1) {
			if absent(w.line - 1) {
				cost += gapBytes // it splits a gap
			} else {
				cost -= gapBytes // it closes one
			}
		}
		if cost <= left {
			left -= cost
			shown[w.line], extents[w.line] = text, e
		}
	}

	var b strings.Builder
	for i := 0; i < len(shown); i++ {
		if shown[i] != "" {
			b.WriteString(shown[i])
			continue
		}
		n := slices.IndexFunc(shown[i:], func(s string) bool { return s != "" })
		if n < 0 {
			n = len(shown) - i
		}
		fmt.Fprintf(&b, "(%d not shown: %s)\n", n, refRange(t.lines[i].ref, t.lines[i+n-1].ref))
		i += n - 1
	}
	return b.String()
}

func (t *thread) show(w wish) string {
	if t.written[w] == "" {
		l, text := &t.lines[w.line], "(shown in full after this index)"
		if !l.pinned {
			text = quote(excerpt(l.text, w.extent))
		}
		t.written[w] = fmt.Sprintf("[%s %s] %s\n", l.speaker, l.ref, text)
	}
	return t.written[w]
}

// excerpt gives the start and the end of text, cut between words.
func excerpt(text string, e extent) string {
	const worthCutting = 40
	if len(textutil.Head(text, e.head+e.tail+worthCutting)) == len(text) {
		return text
	}
	var head string
	if e.head > 0 {
		head = textutil.Clip(text, e.head)
	}
	if e.tail == 0 {
		return head
	}
	tail := textutil.Tail(text, e.tail)
	if i := strings.IndexAny(tail, " \n"); i >= 0 && i < len(tail)/2 {
		tail = tail[i+1:]
	}
	return strings.TrimLeft(strings.TrimSuffix(head, "…")+" […] "+tail, " ")
}
