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
	const gistChars = 240
	for _, ending := range endings {
		b := j.jobs[ending.ID]
		if b == nil || b.end != "" && ending.Outcome.State() == transcript.Unknown {
			continue
		}
		b.end, b.outcome, b.notified = ref, ending.Outcome, notified
		b.report = textutil.Clip(textutil.OneLine(textutil.Head(redact.Text(ending.Report), 2*gistChars)), gistChars)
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
	finished := map[string]bool{} // the commands that have run to their end since
	for i := range slices.Backward(w.calls) {
		c := &w.calls[i]
		if i >= w.firstRecentCall() && c.Class == clients.Shell && !c.poll && c.settled().HasExit {
			finished[w.key(c)] = true
		}
		if c.job == nil || c.job.end != "" || !w.folded(c.at) {
			continue
		}
		// Nobody waits for these any more, so their end would never be reported.
		if finished[w.key(c)] || c.Test && c.request != w.request {
			continue
		}
		line := fmt.Sprintf("%s: %s %s %s", c.job.id, c.ref,
			textutil.Clip(textutil.OneLine(c.tool), 64), textutil.Clip(w.relative(c.Arg), argChars/2))
		if c.job.silent {
			line += " (it may be over: the last wait did not say)"
		}
		if c.Class == clients.Shell {
			commands = append(commands, line)
		} else {
			agents = append(agents, line)
		}
	}
	return append(agents, commands...)
}

// render may pass its share, because an id cannot be found again by looking.
func (js jobs) render(bytes int) string {
	const mostBytes = 1_200
	return list("", js, "\n", max(bytes, mostBytes))
}
