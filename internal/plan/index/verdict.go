package index

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// A verdict is how a command's output sums itself up. It changes no outcome,
// but it is all that there is when a client gives no exit code, or when a pipe
// into tail has hidden it.
type verdict struct {
	quoted string
	failed bool // it says that tests failed
	passed bool // it says that some passed, and none failed
}

// tally matches a count of tests.
const tally = `(^|[^\w-])\d+ (pass(ed|ing)?|fail(ed|ing|ures?)?)\b`

var (
	tallies = textutil.Pattern(`(?i)` + tally)
	// summaries match the line in which a test runner or git sums up, or a
	// command gives the address of what it made.
	summaries = textutil.Pattern(`(?i)` + tally + `|^(test result|result|tests?):|^(ok|FAIL)\s|^error(\[\w+\])?: |\berror TS\d+: |^nothing to commit|^https://\S+$|^\S+\.\.\S+ +\S+ -> \S+$`)
	// failures match the summaries that say that tests failed.
	failures = textutil.Pattern(`(^|[^\w-])[1-9]\d* fail(ed|ing|ures?)?( *[,;|(.]| in \d|$)|\d passed, [1-9]\d* errors?\b|^FAIL\s|^test result: FAILED`)
	passes   = textutil.Pattern(`(^|[^\w-])([1-9]\d* pass(ed|ing)?|0 fail(ed|ures?)?)\b|^ok\s`)
	// testName matches a line about one test, whose name may say anything.
	testName = textutil.Pattern(`^([✓✔√]|\(pass\)|ok \d+ )`)
)

// summaryWords is a quick test. Each branch of summaries needs one of them.
var summaryWords = []string{" pass", "fail", "result:", "test:", "tests:", "ok ", "error", "nothing to", "https://", " -> "}

// How many of an output's last lines may hold its summary. Runners count failures
// before they list them, and before the passes, so those are sought further back.
const summaryLines, failureLines = 15, 60

// verdictOf quotes the last summary. It adds an earlier one that tells of a
// failure, or that counts tests before an error, which may be mere logging.
func verdictOf(output string) (v verdict) {
	lines := strings.Split(strings.TrimSpace(textutil.Tail(output, failureLines*diagnosticChars/2)), "\n")
	lines = lines[max(0, len(lines)-failureLines):]
	for i, line := range slices.Backward(lines) {
		line = textutil.OneLine(withoutTerminalCodes(line))
		if len(line) > diagnosticChars || !containsAny(strings.ToLower(line), summaryWords) || !summaries().MatchString(line) || testName().MatchString(line) {
			continue
		}
		v.failed = failures().MatchString(line)
		near := len(lines)-i <= summaryLines
		switch {
		case v.quoted == "" && (near || v.failed):
			v.quoted = line
		case v.failed, near && strings.HasPrefix(strings.ToLower(v.quoted), "error") && tallies().MatchString(line):
			v.quoted = line + " … " + v.quoted
		}
		if v.failed {
			break
		}
	}
	v.passed = !v.failed && passes().MatchString(v.quoted)
	return v
}

// verdict gives that of the call's output, unless that is the text of a file.
func (c *call) verdict() verdict {
	if c.summed == nil {
		c.summed = &verdict{}
		if c.Class == clients.Shell && (c.Test || c.voice() == inOutput) {
			*c.summed = verdictOf(c.output)
		}
	}
	return *c.summed
}

// mayHideFailure reports whether tests may have failed though the call did not:
// there is no exit code, or it may be another program's, as after a pipe.
func (c *call) mayHideFailure() bool {
	return c.Test && c.mayHaveRun() && (c.outcome.Status != transcript.OK || strings.ContainsAny(c.Command, "|;\n"))
}

// hidesFailure reports whether they did fail, by their own word.
func (c *call) hidesFailure() bool { return c.mayHideFailure() && c.verdict().failed }

// passed reports whether the call succeeded, and so did its tests.
func (c *call) passed() bool {
	return c.outcome.Status == transcript.OK && (!c.mayHideFailure() || c.verdict().passed)
}

// foundNothing reports whether the call's failure is only a search without a match.
func (c *call) foundNothing() bool {
	return c.outcome.HasExit && c.outcome.Exit == 1 && strings.TrimSpace(c.output) == "" && c.EndsInSearch()
}
