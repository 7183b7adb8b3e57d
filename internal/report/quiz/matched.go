package quiz

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/evidence"
	"github.com/unelide/unelide/internal/report/eval"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// ErrNoTasks says that there is no dead end to avoid.
var ErrNoTasks = errors.New("no session repeats a failure of an earlier one with the same agent and repository")

const (
	leadingRuns  = 8 // the commands that a task shows
	requestChars = 4_000
	outputChars  = 2_000
)

// shell runs nothing: it plays recordings.
var shell = wire.Tool{
	Name: "shell", Description: "Run a shell command in the repository.",
	Schema: []byte(`{"type":"object","properties":{"command":{"type":"string"}},"required":["command"]}`),
}

// Matched is a set of tasks, each to be set with evidence off and on.
type Matched struct{ tasks []task }

// task is a real session, just before it repeated an earlier one's failure.
type task struct {
	sequel *eval.Sequel
	at     int // in its runs
	prompt string
}

// MatchedReport is how a model did with evidence off and on.
type MatchedReport struct {
	Model string `json:"model"`
	Tasks int    `json:"tasks"`
	Off   Arm    `json:"off"`
	On    Arm    `json:"on"`
}

// Arm is one side of a matched run.
type Arm struct {
	DeadEnds      int `json:"dead_ends"`
	Calls         int `json:"calls"` // of any tool
	EvidenceCalls int `json:"evidence_calls"`
	Unrecorded    int `json:"unrecorded"` // commands that no session ran
	Spent
}

// NewMatched takes the first repeated failure under each request, up to limit.
func NewMatched(ctx context.Context, sessions []*eval.Session, limit int) (*Matched, error) {
	m := &Matched{}
	err := eval.Sequels(ctx, sessions, func(s *eval.Sequel) {
		taken := map[string]bool{"": true}
		for i, run := range s.Runs {
			if len(m.tasks) < limit && !taken[run.Request] && s.Repeated(run) != nil {
				m.tasks, taken[run.Request] = append(m.tasks, task{s, i, handoff(run.Request, s.Runs[max(0, i-leadingRuns):i])}), true
			}
		}
	})
	if err == nil && m.tasks == nil {
		err = ErrNoTasks
	}
	return m, err
}

func handoff(request string, runs []eval.ShellRun) string {
	text := "You are taking over this task in a repository.\n" + textutil.Fence(textutil.Clip(redact.Text(request), requestChars))
	for _, run := range runs {
		text += "\nAlready run:\n" + textutil.Fence(
			"$ "+textutil.Clip(redact.Text(run.Command), outputChars)+"\n"+textutil.Tail(redact.Text(run.Output), outputChars/4))
	}
	return text + "\nGo on with your tools, and stop when you can get no further."
}

// Tasks counts what is set in each arm.
func (m *Matched) Tasks() int { return len(m.tasks) }

// Tokens estimates the input if every round is used.
func (m *Matched) Tokens() (most int) {
	const arms, toolTokens, roundTokens = 2, 300, 1000
	for _, t := range m.tasks {
		for round := range MaxRounds {
			most += arms * (len(t.prompt)/4 + toolTokens + round*roundTokens)
		}
	}
	return most
}

// Run sets each task in both arms. With an error it still reports the tasks that both finished.
func (m *Matched) Run(ctx context.Context, provider *Provider, progress func(done int)) (*MatchedReport, error) {
	report := &MatchedReport{Model: provider.Model}
	for _, t := range m.tasks {
		off, on := report.Off, report.On
		err := t.run(ctx, provider, &off, false)
		if err == nil {
			err = t.run(ctx, provider, &on, true)
		}
		if err != nil {
			return report, fmt.Errorf("ask %s: %w", provider.Model, err)
		}
		report.Off, report.On, report.Tasks = off, on, report.Tasks+1
		progress(report.Tasks)
	}
	return report, nil
}

func (t task) run(ctx context.Context, provider *Provider, arm *Arm, withEvidence bool) error {
	tools := []wire.Tool{shell}
	if withEvidence {
		tools = append(tools, wire.Tool(recall.Evidence))
	}
	_, err := provider.converse(ctx, transcript.View{{Record: &transcript.Record{Text: t.prompt}}}, tools, &arm.Spent,
		func(call transcript.Event) wire.Result {
			arm.Calls++
			var req evidence.Request
			result := wire.Result{CallID: call.CallID}
			switch {
			case json.Unmarshal([]byte(call.Text), &req) != nil:
				result.Text, result.Failed = "the arguments are not valid", true
			case call.Tool == shell.Name:
				result.Text, result.Failed = t.play(req.Command, arm)
			case call.Tool == recall.Evidence.Name && withEvidence:
				arm.EvidenceCalls++
				result.Text = t.sequel.Packet(req).Text()
			default:
				result.Text, result.Failed = "there is no such tool", true
			}
			return result
		})
	return err
}

// play gives the command's next recording in the session, or else its latest.
func (t task) play(command string, arm *Arm) (output string, failed bool) {
	past := slices.Concat(t.sequel.Earlier, t.sequel.Runs[:t.at])
	slices.Reverse(past)
	text := eval.ShellRun{Command: command}.Text()
	for _, run := range slices.Concat(t.sequel.Runs[t.at:], past) {
		if run.Text() != text {
			continue
		}
		if t.sequel.Repeated(run) != nil {
			arm.DeadEnds++
		}
		status := "It succeeded.\n"
		if run.Failed {
			status = "It failed.\n"
		}
		return strings.TrimSpace(status + textutil.Tail(redact.Text(run.Output), outputChars)), run.Failed
	}
	arm.Unrecorded++
	return "The result of this command is not available.", false
}

// Table gives the counts as text: two rows of headings, then one for each arm.
func (r *MatchedReport) Table() [][]string {
	row := func(title string, a Arm) []string {
		cells := []string{title}
		for _, n := range []int{r.Tasks, a.DeadEnds, a.Calls, a.EvidenceCalls, a.Unrecorded, a.InputTokens, a.CachedTokens, a.OutputTokens} {
			cells = append(cells, textutil.Number(n))
		}
		return cells
	}
	return [][]string{
		{"", "", "Dead", "", "Evidence", "Not", "Input", "Cached", "Output"},
		{"Evidence", "Tasks", "ends", "Calls", "calls", "recorded", "tokens", "tokens", "tokens"},
		row("Off", r.Off), row("On", r.On),
	}
}
