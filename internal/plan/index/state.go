package index

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/unelide/unelide/internal/client"
	"github.com/unelide/unelide/internal/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const stateHeading = "State of the work at this fold"

// state says where the work stands. It reads the calls that stay in view too,
// or it would be out of date as it was written.
func (w *writer) state(bytes int) string {
	left := bytes - headingBytes(stateHeading)
	take := func(share float64, write func(bytes int) string) string {
		text := write(int(float64(left) * share))
		if len(text) > left {
			return ""
		}
		left -= len(text)
		return text
	}
	test := take(1, w.lastTest)
	plan := take(0.4, w.plan)
	commits := take(0.25, w.commits)
	changed := take(0.5, w.changedFiles)
	remarks := take(1, w.remarks)
	return section(stateHeading, plan+changed+commits+test+remarks)
}

// took reports whether the call may have had its effect.
func (c *call) took() bool {
	return c.answered && c.outcome.Status != transcript.Failed && c.outcome.Status != transcript.Denied
}

// list joins as many of items as fit, and counts the rest.
func list(label string, items []string, separator string, bytes int) string {
	if len(items) == 0 {
		return ""
	}
	n, left := 0, bytes-len(label)-len(" (+999 more)\n")
	for ; n < len(items) && len(items[n])+len(separator) <= left; n++ {
		left -= len(items[n]) + len(separator)
	}
	text := label + strings.Join(items[:n], separator)
	if n < len(items) {
		text += fmt.Sprintf(" (+%d more)", len(items)-n)
	}
	return text + "\n"
}

func (w *writer) changedFiles(bytes int) string {
	var files []string
	seen := map[string]bool{}
	for _, c := range slices.Backward(w.calls) {
		for _, file := range c.Changed {
			if file = textutil.OneLine(w.relative(file)); c.took() && !seen[file] {
				seen[file] = true
				files = append(files, file)
			}
		}
	}
	return list("Files changed, latest first: ", files, " ", bytes)
}

func (w *writer) commits(bytes int) string {
	var commits []string
	for _, c := range slices.Backward(w.calls) {
		if !c.Commit || !c.answered {
			continue
		}
		// A hash in the output shows a commit even if a later command failed.
		hash := client.CommitHash(c.output)
		if hash == "" && c.outcome.Status != transcript.OK {
			continue
		}
		text := strings.TrimSpace(cmp.Or(hash, string(c.ref)) + " " + textutil.Clip(textutil.OneLine(c.Subject), 72))
		if !slices.Contains(commits[max(0, len(commits)-1):], text) {
			commits = append(commits, text)
		}
	}
	return list("Commits, latest first: ", commits, "; ", bytes)
}

func (w *writer) lastTest(int) string {
	edited := map[string]bool{}
	for _, c := range slices.Backward(w.calls) {
		if c.Test && c.outcome.Status != transcript.Denied {
			text := fmt.Sprintf("Last test run: %s %s → %s", c.ref, w.argument(&c), c.outcome)
			if c.outcome.Status == transcript.Failed {
				text += ": " + w.relative(Diagnostic(c.output))
			}
			if len(edited) == 0 {
				return text + "; no edits since\n"
			}
			return text + "; " + textutil.Count(len(edited), "file") + " edited since\n"
		}
		for _, file := range c.Changed {
			if c.took() {
				edited[file] = true
			}
		}
	}
	return ""
}

// plan shows the latest to-do list, or else the latest written plan.
func (w *writer) plan(bytes int) string {
	var steps []client.Step
	var listed, written *call
	created := 0
	for i := range w.calls {
		switch c := &w.calls[i]; {
		case c.Plan != "":
			written = c
		case c.Steps == nil || c.answered && !c.took():
		case !c.Partial:
			steps, listed = slices.Clone(c.Steps), c
		default:
			for _, step := range c.Steps {
				if step.ID == "" {
					created++
					step.ID = strconv.Itoa(created) // clients number tasks as they are made
				}
				steps = patchSteps(steps, step)
			}
			listed = c
		}
	}
	var text string
	if written != nil {
		share := bytes
		if listed != nil {
			share /= 4
		}
		text = fmt.Sprintf("Plan (%s, %s): %s\n", written.callRef, written.outcome,
			textutil.Clip(textutil.OneLine(written.Plan), max(0, share-50)))
	}
	if listed == nil {
		return text
	}
	items := make([]string, 0, len(steps))
	size := 0
	for _, step := range steps {
		items = append(items, "["+cmp.Or(step.Status, "todo")+"] "+textutil.Clip(textutil.OneLine(step.Text), 140))
		size += len(items[len(items)-1]) + 2
	}
	label := "To-do list (" + string(listed.callRef) + "): "
	if size+len(label)+len(text) > bytes { // what is left to do matters more
		items = slices.DeleteFunc(items, func(s string) bool { return strings.HasPrefix(s, "[done]") })
		items = append([]string{fmt.Sprintf("%d done", len(steps)-len(items))}, items...)
	}
	return text + list(label, items, "; ", bytes-len(text))
}

func patchSteps(steps []client.Step, patch client.Step) []client.Step {
	for i, step := range steps {
		if step.ID == patch.ID {
			steps[i].Text, steps[i].Status = cmp.Or(patch.Text, step.Text), cmp.Or(patch.Status, step.Status)
			return steps
		}
	}
	return append(steps, patch)
}

// remarks shows what the agent said between its calls on the current request.
// On a long run, that is the only account of what it found and decided.
func (w *writer) remarks(bytes int) string {
	const (
		label       = "The agent's latest remarks while working:\n"
		remarkChars = 320
		chatter     = 60 // shorter ones only announce the next call
	)
	var lines []string
	left := bytes - len(label)
	for _, s := range slices.Backward(w.speech) {
		if s.final && s.at < w.To {
			break // the thread takes over
		}
		if s.speaker != agent || !w.folded(s.at) || len(s.text) < chatter {
			continue
		}
		line := fmt.Sprintf("[%s %s] %s\n", agent, s.ref, textutil.Clip(textutil.OneLine(s.text), remarkChars))
		if left -= len(line); left < 0 {
			break
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		return ""
	}
	slices.Reverse(lines)
	return label + strings.Join(lines, "")
}
