package index

import (
	"regexp"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/textutil"
)

const (
	diagnosticChars = 160
	diagnosticScan  = 24_000 // characters at each end of the output
)

// cues rate a line of a failure's output, the most telling first. The last
// line is rarely the one: it tends to say only that something above went wrong.
var cues = []*regexp.Regexp{
	regexp.MustCompile(`^(panic|fatal( error)?|FATAL):|panicked at|^E\s+\S|^([\w.]+\.)?[A-Z]\w*(Error|Exception)\b.*: \S|\berror(\[\w+\]| TS\d+)?: \S`),
	regexp.MustCompile(`^\S+\.\w+:\d+(:\d+)?: \S|^(Error|ERROR)\b.{8}|^--- FAIL|^(FAIL(ED)?|✗|✖|×|●) +\S.*[ >:]`),
	regexp.MustCompile(`(?i)\b(not found|no such|denied|refused|cannot|can't|could not|unable to|undefined|invalid|unknown|timed out|conflict|rejected|expected|does not|not been|missing)\b`),
	regexp.MustCompile(`(?i)\b(error|fail(ed|ure|s)?|exception)\b`),
}

// cueWords is a quick test: a line with none of them is not tried against cues.
var cueWords = []string{
	"rror", "ERR", "ail", "FA", "xception", "panic", "fatal", "ot ", "o such", "denied", "refused", "an't", "nable", "ndefined",
	"nvalid", "nknown", "imed out", "onflict", "CONFLICT", "ejected", "xpected", "issing", "E  ", ": ", "✗", "✖", "×", "●",
}

// boilerplate says that there was a failure but not which.
var boilerplate = textutil.Pattern(`(?i)^(exit (code|status)|make(\[\d+\])?: \*\*\*|npm (err!|error) (code|path|a complete log|command|lifecycle)|error: (could not compile|aborting|test failed|script ".*" exited|process completed)|traceback|warning\b|.*\b(0 (errors|failed|failures)|task failed|ELIFECYCLE)\b|(ok|pass|✓|√|=== RUN|--- PASS)(\s|:))`)

// success marks a line that would belie the failure, such as the last row of a list of checks.
var success = textutil.Pattern(`(?i)(^|\s)(pass(ed)?|ok|success)(\s|$)`)

var terminalCodes = textutil.Pattern(`\x1b\[[0-9;?]*[A-Za-z]`)

func withoutTerminalCodes(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return terminalCodes().ReplaceAllString(text, "")
}

// Diagnostic picks the line of a failed call's output that best says why, or "".
func Diagnostic(output string) string {
	if len(output) > 8*diagnosticScan || textutil.Chars(output) > 2*diagnosticScan {
		output = textutil.Head(output, diagnosticScan) + "\n" + textutil.Tail(output, diagnosticScan)
	}
	var best, last string
	rank, takeNext := len(cues), false
	for line := range strings.Lines(withoutTerminalCodes(output)) {
		line = strings.TrimSpace(textutil.Head(line, 4*diagnosticChars))
		if line == "" {
			continue
		}
		if takeNext {
			best, takeNext = best+" "+line, false
		}
		if rank == 0 {
			break
		}
		last = line
		if !containsAny(line, cueWords) {
			continue
		}
		for r, cue := range cues[:rank] {
			if cue.MatchString(line) {
				if !boilerplate().MatchString(line) && !strings.ContainsAny(line[len(line)-1:], ",;{") { // such an ending marks source code
					best, rank = line, r
					takeNext = strings.HasSuffix(line, ":") || strings.HasPrefix(line, "--- FAIL")
				}
				break
			}
		}
	}
	if best == "" && !success().MatchString(last) {
		best = last
	}
	return textutil.Clip(textutil.OneLine(best), diagnosticChars)
}

// fatal matches a line that says that a run gave up.
var fatal = textutil.Pattern(`(?i)\b(failed to|fatal|aborted|killed|timed out)\b|\bSIG[A-Z]{3,4}\b`)

// closingWords gives the end of a failure's output, where that adds to its
// diagnostic: a run may get over the first error and die of another, and a long
// message gives its cause last.
func closingWords(output, diagnostic string) string {
	const lastLines, chars = 4, 90
	lines := strings.Split(strings.TrimSpace(withoutTerminalCodes(textutil.Tail(output, 10*diagnosticChars))), "\n")
	opening, cut := strings.CutSuffix(diagnostic, "…")
	for _, line := range slices.Backward(lines[max(0, len(lines)-lastLines):]) {
		line = textutil.OneLine(line)
		switch {
		case cut && strings.HasPrefix(line, opening):
			return " " + strings.TrimPrefix(excerpt(line[len(opening):], extent{tail: chars}), "[…] ")
		case line != "" && strings.Contains(diagnostic, line):
			return ""
		case fatal().MatchString(line):
			return " … " + textutil.Clip(line, chars)
		}
	}
	return ""
}

func containsAny(s string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
