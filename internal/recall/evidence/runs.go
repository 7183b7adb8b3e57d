package evidence

import (
	"slices"
	"strings"
	"unicode"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan/index"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	contextChars = 3_000
	// retryRuns is how soon after a failure a similar command counts as another try.
	retryRuns = 8
	// mostErrors bounds the causes that are kept for one command.
	mostErrors  = 8
	failedAgain = "failed again since; "
)

// command is every run of one signature.
type command struct {
	text             string
	failures, passes int
	last             event  // the latest run with a known outcome, if any has one
	errors           []fact // the latest failure with each cause, the most recent last
	fix              *fact  // the latest, which a later failure may have undone
	failing          bool
	sessions         map[string]bool // in which it failed
}

// A cause is one error, from whichever commands it came.
type cause struct {
	failures int
	sessions map[string]bool
}

// causeOf gives what two reports of one error have in common.
func causeOf(diagnostic string) string {
	return strings.Join(strings.FieldsFunc(diagnostic, func(r rune) bool { return !unicode.IsLetter(r) }), " ")
}

// blocking marks a failure that lies outside the code, so that trying again won't help.
var blocking = textutil.Pattern(`(?i)permission denied|not permitted|unauthori[sz]ed|forbidden|authenticat|rate limit|quota|` +
	`could not resolve|network is unreachable|no space left|command not found|protected branch`)

// ran takes note of one run of a command.
func (r *reading) ran(at event, action clients.Action, output string) {
	text := local(action, r.session.Folder)
	if ownCommand().MatchString(text) {
		return
	}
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
	if action.Effect && !at.failed() && len(action.Changed) == 0 && !action.Commit && !routine().MatchString(text) {
		r.changes = append(r.changes, "`"+textutil.Clip(brief(text), 60)+"`")
	}
}

func (r *reading) fail(c *command, at event, text, output string) {
	if c.fix != nil && !c.failing {
		c.fix.detail = failedAgain + c.fix.detail
	}
	c.text, c.failures, c.failing, r.failedAt[c] = brief(text), c.failures+1, true, len(r.changes)
	output = withoutOurText(output)
	f := fact{event: at, kind: FailedCommand, count: 1, text: c.text, detail: r.relative(index.Diagnostic(output)), context: r.request}
	// A refusal's words are the client's, and the same every time.
	if at.outcome != transcript.Denied {
		f.context += "\n" + textutil.Head(output, contextChars) + "\n" + textutil.Tail(output, contextChars)
	}
	if at.outcome == transcript.Denied || blocking().MatchString(f.detail) {
		f.kind = Blocker
	}
	key := causeOf(f.detail)
	f.cause = r.causes[key]
	if f.cause == nil {
		f.cause = &cause{sessions: map[string]bool{}}
		if key != "" && at.outcome != transcript.Denied {
			r.causes[key] = f.cause
		}
	}
	f.cause.failures, f.cause.sessions[at.session] = f.cause.failures+1, true
	if i := slices.IndexFunc(c.errors, func(old fact) bool { return causeOf(old.detail) == key }); i >= 0 {
		f.count += c.errors[i].count
		c.errors = slices.Delete(c.errors, i, i+1)
	}
	c.errors = append(c.errors[max(0, len(c.errors)+1-mostErrors):], f)
	c.sessions[at.session] = true
}

func (r *reading) pass(c *command, at event, text string) {
	if c.passes++; c.failing {
		c.failing, c.fix = false, &fact{event: at, kind: Fix, text: c.text, detail: r.fix(c)}
	}
	for _, other := range r.lately {
		if other.failing && other.fix == nil && !lookup().MatchString(other.text) && resembles(signature(other.text), text) {
			other.fix = &fact{event: at, kind: Fix, text: brief(text), detail: "this similar command passed soon after"}
		}
	}
}

func (r *reading) command(signature string) *command {
	c := r.commands[signature]
	if c == nil {
		c = &command{sessions: map[string]bool{}}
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

// groups gives a command's latest failure with what later made it pass, and then
// its earlier failures that had other causes.
func (c *command) groups() (groups []group) {
	for _, f := range slices.Backward(c.errors) {
		if groups == nil {
			f.count = c.failures
		}
		f.passedSince = groups != nil && !c.failing
		groups = append(groups, group{facts: []fact{f}, command: c, earlier: groups != nil})
	}
	if c.fix != nil {
		groups[0].facts = append(groups[0].facts, *c.fix)
	}
	return groups
}
