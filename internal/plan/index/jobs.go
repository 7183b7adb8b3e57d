package index

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const jobsHeading = "Background work with no end reported: id, ref, call"

// job is an agent or command that went on after its call's result.
type job struct {
	id       string
	end      transcript.Ref // of the event that says how it ended; empty while it runs
	outcome  transcript.Outcome
	report   string // its gist
	notified bool   // no call's own row tells of the end
	silent   bool   // the latest wait on it said neither that it runs nor that it ended
}

// followJobs notes the job that a result starts, and those that it ends.
func (j *Journal) followJobs(entries []*transcript.Entry, c *call, result *transcript.Event) {
	var asked *transcript.Event
	events := entries[c.at].Events
	if i := slices.IndexFunc(events, func(ev transcript.Event) bool { return ev.ID == result.Call }); i >= 0 {
		asked = &events[i]
	}
	id := clients.Started(result.Tool, result.Text)
	if id != "" && (c.waitsOn == "" || j.jobs[id] == nil) {
		c.job = &job{id: redact.Text(id)}
		name, _, _ := strings.Cut(id, "@") // a teammate's end is reported by name
		j.jobs[id], j.jobs[name] = c.job, c.job
	}
	if waited := j.jobs[c.waitsOn]; waited != nil && c.poll {
		waited.silent = id == ""
	}
	// A script that was waited for may end by handing over to a process with another id.
	if c.waitsOn != "" && id != c.waitsOn && (id != "" || result.Outcome.HasExit || clients.Ended(result.Text)) {
		ending := clients.Ending{ID: c.waitsOn, Outcome: result.Outcome}
		if !c.poll { // it was an agent, whose report this is
			ending.Report = c.output
		}
		j.endJobs(result.Ref, !c.poll, ending)
	}
	j.endJobs(result.Ref, true, clients.EndingsIn(asked, result)...)
}

// endJobs settles the jobs that the event at ref says are over. An agent can be
// woken again, so a later report replaces an earlier one.
func (j *Journal) endJobs(ref transcript.Ref, notified bool, endings ...clients.Ending) {
	for _, ending := range endings {
		b := j.jobs[ending.ID]
		if b == nil || b.end != "" && ending.Outcome.State() == transcript.Unknown {
			continue
		}
		b.end, b.outcome, b.notified = ref, ending.Outcome, notified
		b.report = reportGist(redact.Text(ending.Report))
	}
}

// settled gives the call's outcome, or that of its job once it has ended.
func (c *call) settled() transcript.Outcome {
	if c.job != nil && c.job.end != "" {
		return c.job.outcome
	}
	return c.outcome
}

// jobNote says in a row what became of the call's job.
func (c *call) jobNote() string {
	switch b := c.job; {
	case b == nil:
		return ""
	case b.end == "":
		return "; running as " + b.id
	case b.report == "":
		return "; ended at " + string(b.end)
	default:
		return "; ended at " + string(b.end) + ": " + b.report
	}
}

// jobs lists the work that folded calls started and that has not been reported over.
// Agents come first, since a command that nobody waited for is never reported.
type jobs []string

func newJobs(w *writer) renderer {
	var agents, commands jobs
	var doubtful []string
	finished := map[string]bool{} // the commands that have run to their end since
	lineOf := map[string]int{}    // the others, in commands
	for i := range slices.Backward(w.calls) {
		c := &w.calls[i]
		if i >= w.firstRecentCall() && c.Class == clients.Shell && !c.poll && c.settled().HasExit {
			finished[w.key(c)] = true
		}
		if c.job == nil || c.job.end != "" || !w.folded(c.at) {
			continue
		}
		key := w.key(c)
		later, repeated := lineOf[key]
		switch {
		case finished[key] || c.Test && c.request != w.request:
			// Nobody waits for these any more, so their end would never be reported.
		case c.Class != clients.Shell:
			agents = append(agents, w.jobLine(c))
		case c.job.silent:
			doubtful = append(doubtful, c.job.id+" ("+string(c.ref)+")")
		case repeated:
			commands[later] = c.job.id + ", " + commands[later]
		default:
			lineOf[key], commands = len(commands), append(commands, w.jobLine(c))
		}
	}
	if len(doubtful) > 0 {
		const doubtfulBytes = 300
		commands = append(commands, strings.TrimSpace(list("Commands that may be over, since the last wait did not say: ", doubtful, ", ", doubtfulBytes)))
	}
	return append(agents, commands...)
}

func (w *writer) jobLine(c *call) string {
	return fmt.Sprintf("%s: %s %s %s", c.job.id, c.ref, textutil.Clip(textutil.OneLine(c.tool), 64), w.argument(c, jobChars))
}

// render may pass its share, because an id cannot be found again by looking.
func (js jobs) render(bytes int) string {
	const mostBytes = 1_200
	return list("", js, "\n", max(bytes, mostBytes))
}
