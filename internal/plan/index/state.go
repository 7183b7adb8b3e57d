package index

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// state says where the work stands. It reads the calls that stay in view too,
// or it would be out of date as it was written.
type state struct {
	*writer
	changes *changes
	commits []string
}

func newState(w *writer) renderer { return state{w, w.newChanges(), w.listCommits()} }

func (w state) render(left int) string {
	take := func(share float64, write func(bytes int) string) string {
		text := write(int(float64(left) * share))
		if len(text) > left {
			return ""
		}
		left -= len(text)
		return text
	}
	test := take(1, w.lastTest)
	plan := take(0.5, w.plan)
	commits := take(0.45, func(bytes int) string { return list("Commits, latest first: ", w.commits, "; ", bytes) })
	changed := take(1, w.changes.render)
	return plan + changed + commits + test
}

// mayHaveRun reports whether the call may have had its effect.
func (c *call) mayHaveRun() bool {
	return c.answered && c.outcome.Status != transcript.Failed && c.outcome.Status != transcript.Denied
}

// mayHaveCommitted reports whether nothing says that the call's commit failed.
func (c *call) mayHaveCommitted() bool {
	if !c.Commit {
		return false
	}
	// A quiet commit that succeeded may be followed by any output.
	refused := (c.outcome.Status != transcript.OK || !strings.Contains(c.Command, " -q")) && clients.CommitRefused(c.output)
	return c.mayHaveRun() && c.settled().Status != transcript.Failed && (!refused || clients.CommitHash(c.output) != "")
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

// listCommits gives the commits, and the resets among them, the latest first.
func (w *writer) listCommits() (commits []string) {
	recent := w.calls[w.firstRecentCall():]
	// A hash in the output shows a commit even if a later command failed. It may
	// come with any wait on the command.
	hashes := map[int]string{}
	for i := range recent {
		if c := &recent[i]; c.Commit {
			hashes[c.origin] = cmp.Or(hashes[c.origin], clients.CommitHash(c.output))
		}
	}
	amended := false
	seen := map[string]bool{}
	for i := range slices.Backward(recent) {
		c := &recent[i]
		if !c.Commit && c.git == nil || !c.answered || c.poll {
			continue
		}
		hash := hashes[c.origin]
		subject := textutil.Clip(textutil.OneLine(c.Subject), 72)
		if c.mayHaveCommitted() {
			if amended {
				subject += " (since amended)"
			}
			amended = strings.Contains(c.Command, "--amend")
		}
		switch {
		case hash != "" && !seen[hash]:
			commits = append(commits, strings.TrimSpace(hash+" "+subject))
		case hash == "" && c.mayHaveCommitted() && !seen[subject]:
			commits = append(commits, fmt.Sprintf("%s (%s, %s)", subject, c.ref, c.settled()))
		}
		seen[hash], seen[subject] = true, seen[subject] || c.Commit
		reset := slices.IndexFunc(c.git, func(s clients.GitStep) bool { return s.Target != "" })
		if reset >= 0 && c.mayHaveRun() {
			target := textutil.Clip(textutil.OneLine(c.git[reset].Target), 40)
			commits = append(commits, fmt.Sprintf("git reset to %s (%s), which may have undone earlier ones", target, c.ref))
		}
	}
	return commits
}

// lastTest describes the last test run. If there is room, the last command that
// did not fail is whole, so that it can be typed again.
func (w *writer) lastTest(bytes int) string {
	var last, working *call
	edited := map[string]bool{}
	for i := len(w.calls) - 1; i >= w.firstRecentCall() && working == nil; i-- {
		c := &w.calls[i]
		if c.Test && c.outcome.Status != transcript.Denied {
			last = cmp.Or(last, c)
			// Where a client gives no exit code, the last run is taken to have worked.
			if c.passed() || c == last && c.mayHaveRun() {
				working = c
			}
		}
		for _, file := range c.Changed {
			if last == nil && c.mayHaveRun() && !w.outside(w.relative(file)) {
				edited[w.relative(file)] = true
			}
		}
	}
	if last == nil {
		return ""
	}
	ending := " → " + last.settled().String()
	if last.outcome.Status == transcript.Failed {
		ending += afterColon(w.relative(last.diagnostic()))
	} else {
		ending += last.but() + afterColon(last.verdict().quoted)
	}
	if len(edited) == 0 {
		ending += "; no edits since\n"
	} else {
		ending += "; " + textutil.Count(len(edited), "file") + " edited since\n"
	}
	opening := "Last test run: " + string(last.ref) + " "
	short := opening + w.argument(last, commandChars) + ending
	full := short
	switch {
	case working == nil:
	case w.key(working) == w.key(last):
		full = opening + w.wholeCommand(last) + ending
	default:
		full += "Last test command that passed: " + string(working.ref) + " " + w.wholeCommand(working) + "\n"
	}
	if len(full) > bytes {
		return short
	}
	return full
}

// wholeCommand gives a command as it must be typed in the working folder.
func (w *writer) wholeCommand(c *call) string {
	text := c.Arg
	if strings.Contains(c.Command, "\n") {
		text = quote(strings.TrimSpace(c.Command))
	}
	if c.Folder != "" && c.Folder != w.folder {
		text += " (in " + textutil.OneLine(w.relative(c.Folder)) + ")"
	}
	return text
}

// plan shows the latest to-do list, or else the latest written plan.
func (w *writer) plan(bytes int) string {
	var steps []clients.Step
	var listed, written *call
	created := 0
	for _, i := range w.planning {
		switch c := &w.calls[i]; {
		case c.Plan != "":
			written = c
		case c.Steps == nil || c.answered && !c.mayHaveRun():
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
		// A task that another agent made is known only by its id.
		title := cmp.Or(step.Text, "task "+step.ID)
		items = append(items, "["+cmp.Or(step.Status, "todo")+"] "+textutil.Clip(textutil.OneLine(title), 140))
		size += len(items[len(items)-1]) + 2
	}
	label := "To-do list (" + string(listed.callRef) + "): "
	// Agents often stop ticking off a list, which then shows finished work as open.
	const staleCalls = 25
	switch since := len(w.calls) - 1 - listed.origin; {
	case since >= staleCalls:
		label = fmt.Sprintf("To-do list (%s, not updated in the %d calls since): ", listed.callRef, since)
	case listed.request != w.request:
		label = "To-do list (" + string(listed.callRef) + ", older than the user's last message): "
	}
	if size+len(label)+len(text) > bytes { // what is left to do matters more
		items = slices.DeleteFunc(items, func(s string) bool { return strings.HasPrefix(s, "[done]") })
		items = append([]string{fmt.Sprintf("%d done", len(steps)-len(items))}, items...)
	}
	return text + list(label, items, "; ", bytes-len(text))
}

func patchSteps(steps []clients.Step, patch clients.Step) []clients.Step {
	for i, step := range steps {
		if step.ID == patch.ID {
			steps[i].Text, steps[i].Status = cmp.Or(patch.Text, step.Text), cmp.Or(patch.Status, step.Status)
			return steps
		}
	}
	return append(steps, patch)
}

// outside reports whether a path that was made relative is not in the working folder.
func (w *writer) outside(file string) bool { return w.folder != "" && absolute(file) }

// count gives 1 for true and 0 for false.
func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}
