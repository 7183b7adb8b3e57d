package clients

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/transcript"
)

// scriptOutput reads what one of Codex's code-mode scripts printed, which is often
// the objects that exec_command returned to it. The first command that failed gives
// the outcome. It is ok only if the script printed nothing but commands that succeeded.
func scriptOutput(text string) opened {
	text = strings.TrimLeft(text, "\n")
	var o opened
	var bodies []string
	commands, unsure := 0, false
	pieces := []string{text}
	if !gjson.Valid(text) {
		pieces = strings.Split(text, "\n")
	}
	for _, piece := range pieces {
		runs := printedRuns(piece)
		if len(runs) == 0 {
			bodies, unsure = append(bodies, piece), unsure || strings.TrimSpace(piece) != ""
		}
		for _, run := range runs {
			commands++
			bodies, o.running = append(bodies, run.Get("output").Str), cmp.Or(run.Get("session_id").String(), o.running)
			outcome, _ := exited(run.Get("exit_code").Raw)
			unsure = unsure || outcome.Status != transcript.OK
			if outcome.Status == transcript.Failed {
				o.outcome = cmp.Or(o.outcome, outcome)
			}
		}
	}
	o.body = strings.Join(bodies, "\n")
	if commands > 0 && !unsure {
		o.outcome = transcript.Exited(0)
	}
	_, line := cutLastLine(text)
	if id, ok := cutPrefix(line, "SESSION_ID=", "session_id="); ok {
		o.running = leading(id, isDigit)
	}
	o.outcome = cmp.Or(o.outcome, unknown)
	return o
}

// printedRuns gives the results of exec_command that text is, alone or in a list.
func printedRuns(text string) []gjson.Result {
	if !hasPrefix(text, "{", "[") || !gjson.Valid(text) {
		return nil
	}
	runs := gjson.Parse(text).Array()
	for _, run := range runs {
		if run.Get("output").Type != gjson.String || !run.Get("wall_time_seconds").Exists() && !run.Get("exit_code").Exists() {
			return nil
		}
	}
	return runs
}
