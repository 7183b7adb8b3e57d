package evidence

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan/index"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	contextChars = 3_000
	// retryRuns is how soon after a failure a similar command counts as another try.
	retryRuns   = 8
	failedAgain = "failed again since; "
)

// command is every run of one signature.
type command struct {
	text, why, context         string
	failures, passes, failedIn int
	last, failure              event // the latest of each; last has a known outcome if any has
	fix                        *fact // the latest, which a later failure may have undone
	blocked, failing           bool
}

// blocking marks a failure that lies outside the code, so that trying again won't help.
var blocking = textutil.Pattern(`(?i)permission denied|not permitted|unauthori[sz]ed|forbidden|authenticat|rate limit|quota|` +
	`could not resolve|network is unreachable|no space left|command not found|protected branch`)

// ran takes note of one run of a command.
func (r *reading) ran(at event, action clients.Action, output string) {
	text := local(action, r.session.Folder)
	c := r.command(signature(text))
	if at.outcome == transcript.OK && masked(action, output) {
		at.outcome = transcript.Unknown
	}
	if at.outcome != transcript.Unknown || c.passes+c.failures == 0 {
		c.last = at
	}
	switch {
	case at.failed():
		r.fail(c, at, text, redact.Text(output))
	case at.outcome == transcript.OK:
		r.pass(c, at, text)
	}
	r.lately = append(r.lately[max(0, len(r.lately)+1-retryRuns):], c)
	if action.Effect && !at.failed() && len(action.Changed) == 0 && !action.Commit {
		r.changes = append(r.changes, "`"+textutil.Clip(text, 60)+"`")
	}
}

func (r *reading) fail(c *command, at event, text, output string) {
	if _, again := r.failedAt[c]; !again {
		c.failedIn++
	}
	if c.fix != nil && !c.failing {
		c.fix.detail = failedAgain + c.fix.detail
	}
	c.failures, c.failure, c.failing, r.failedAt[c] = c.failures+1, at, true, len(r.changes)
	c.text, c.why = text, r.relative(index.Diagnostic(output))
	c.context = textutil.Head(output, contextChars) + "\n" + textutil.Tail(output, contextChars) + "\n" + r.request
	c.blocked = at.outcome == transcript.Denied || blocking().MatchString(c.why)
}

func (r *reading) pass(c *command, at event, text string) {
	if c.passes++; c.failing {
		c.failing, c.fix = false, &fact{event: at, kind: Fix, text: c.text, detail: r.fix(c)}
	}
	for _, other := range r.lately {
		if other.failing && other.fix == nil && !lookup().MatchString(other.text) && resembles(signature(other.text), text) {
			other.fix = &fact{event: at, kind: Fix, text: text, detail: "this similar command passed soon after"}
		}
	}
}

func (r *reading) command(signature string) *command {
	c := r.commands[signature]
	if c == nil {
		c = &command{}
		r.commands[signature], r.order = c, append(r.order, c)
	}
	return c
}

// fix says what happened between a command's last failure and its passing. It
// is what came between, which is no proof of what caused it.
func (r *reading) fix(c *command) string {
	since, ok := r.failedAt[c]
	if !ok {
		return "passed in a later session"
	}
	var between []string
	for _, change := range r.changes[since:] {
		if !slices.Contains(between, change) {
			between = append(between, change)
		}
	}
	if len(between) == 0 {
		return "passed on a later run, with no change seen between"
	}
	return "passed after " + strings.Join(between, ", ")
}

// facts gives a command's failure, and what later made it pass.
func (c *command) facts() []fact {
	if c.failures == 0 {
		return nil
	}
	failure := fact{event: c.failure, kind: FailedCommand, text: c.text, detail: c.why, count: c.failures, sessions: c.failedIn, context: c.context}
	if c.blocked {
		failure.kind = Blocker
	}
	if c.fix == nil {
		return []fact{failure}
	}
	return []fact{failure, *c.fix}
}
