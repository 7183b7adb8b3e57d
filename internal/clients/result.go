package clients

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/transcript"
)

// Cut reports whether a result carries a client's own truncation or spill marker.
func Cut(resultText string) bool {
	for line := range strings.Lines(resultText) {
		if hasPrefix(line, known.cuts...) {
			return true
		}
	}
	// A count tells a marker in mid-line from text that mentions one.
	for rest := resultText; ; {
		before, after, ok := strings.Cut(rest, " truncated")
		if !ok {
			return false
		}
		i := strings.LastIndexByte(before, ' ')
		if i > 0 && isDigit(before[i-1]) && cutUnits[before[i+1:]] && hasPrefix(after, "…", "]", "...") {
			return true
		}
		rest = after
	}
}

var cutUnits = setOf(`tokens chars characters bytes lines`)

// CommitHash gives the hash from the last "[branch hash] subject" line that git
// commit printed, or "".
func CommitHash(resultText string) string {
	found := ""
	output := Output(resultText)
	counted := contains(output, " changed") // tells a hash that is all digits from a date
	for line := range strings.Lines(output) {
		if !hasPrefix(line, "[") {
			continue
		}
		label := between(line, "[", "] ")
		i := strings.LastIndexByte(label, ' ')
		hash := label[i+1:]
		isHash := len(hash) >= 7 && len(hash) <= 64 && strings.Trim(hash, "0123456789abcdef") == ""
		if i > 0 && isHash && (counted || leading(hash, isDigit) != hash) {
			found = hash
		}
	}
	return found
}

// CommitRefused reports whether output has git's own words for making no commit.
// They are all that there is when a client or a pipe drops the exit code.
func CommitRefused(output string) bool {
	for line := range strings.Lines(output) {
		if hasPrefix(line, "fatal: ", "error: pathspec", "error: gpg failed", "error: Committing is not possible", "Aborting commit",
			"nothing to commit", "nothing added to commit", "no changes added to commit", "husky - pre-commit", "husky - commit-msg") {
			// git status says the same of a clean tree, which a quiet commit leaves.
			return !hasPrefix(line, "no") || !contains(output, "is ahead of")
		}
	}
	return false
}

// Answers gives what the user said through a result: the answers to a tool's
// questions, or the feedback in a refusal. Otherwise it gives "".
func Answers(call, result *transcript.Event) string {
	if result == nil {
		return ""
	}
	text := Output(result.Text)
	if status := result.Outcome.Status; status != transcript.OK && isRefusal(text, status != "") {
		for _, opening := range []string{"the user said:", "reason for the rejection:", "with the following feedback:", "User feedback:"} {
			if _, feedback, ok := strings.Cut(text, opening); ok {
				feedback, _, _ = strings.Cut(feedback, "\n\nNote: The user's next message")
				return strings.TrimSpace(feedback)
			}
		}
		return ""
	}
	if EndsTask(result.Tool) {
		return cmp.Or(element(text, "feedback"), element(text, "user_message"))
	}
	if call == nil || Canonical(call.Tool) != askTool.name || result.Outcome.Status == transcript.Failed || isInterruption(text, Other) {
		return ""
	}
	if answers := object(text).Get("answers"); answers.IsObject() {
		return keyedAnswers(object(call.Text), answers)
	}
	text, _ = cutPrefix(text, "User has answered your questions: ", "Your questions have been answered: ", "User responded: ", "User selected: ")
	text, _, _ = strings.Cut(text, ". You can now continue with")
	return strings.TrimSpace(text)
}

// EndsTask reports whether a tool hands the work back to the user, so that its
// result holds their next request. Cline and Roo Code work so.
func EndsTask(tool string) bool { return tool == "attempt_completion" || tool == "plan_mode_respond" }

// ProposesPlan reports whether a reply puts a plan to the user in its own text, as in Codex.
func ProposesPlan(text string) bool {
	return hasPrefix(text, "<proposed_plan>") || strings.Contains(text, "\n<proposed_plan>")
}

// keyedAnswers words answers that are keyed by question id as Claude Code words its own.
func keyedAnswers(args, answers gjson.Result) string {
	questions := map[string]string{}
	for _, q := range args.Get("questions").Array() {
		questions[q.Get("id").Str] = q.Get("question").Str
	}
	var pairs []string
	answers.ForEach(func(id, answer gjson.Result) bool {
		question := questions[id.Str]
		if question == "" {
			question = id.Str
		}
		if answer.IsObject() {
			answer = answer.Get("answers")
		}
		pairs = append(pairs, `"`+question+`"="`+strings.Join(stringsOf(answer), "; ")+`"`)
		return true
	})
	return strings.Join(pairs, ", ")
}
