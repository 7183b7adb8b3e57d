// Package quiz asks a real model questions whose answers lie in folded results,
// under each policy. docs/evaluation-with-a-model.md has the method.
package quiz

import (
	"context"
	"errors"
	"fmt"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/eval"
	"github.com/unelide/unelide/internal/text/textutil"
)

// ErrNoQuestions says that too little folded to ask about.
var ErrNoQuestions = errors.New("no folded result holds an answer to ask for")

// Quiz is a set of questions. The same sessions and options give the same ones.
type Quiz struct {
	papers      []paper
	fixedTokens int
}

// paper is one session's questions, and the views that they follow.
type paper struct {
	session   *eval.Session
	views     map[eval.Policy]plan.Plan
	questions []question
}

// Report is how a model did.
type Report struct {
	Model    string  `json:"model"`
	Policies []Score `json:"policies"`
}

// Score is how it did under one policy. Tokens are the provider's own count.
type Score struct {
	Policy  eval.Policy `json:"policy"`
	Asked   int         `json:"asked"`
	Correct int         `json:"correct"`
	Unaided int         `json:"correct_without_rerun"`
	Reruns  int         `json:"reruns"`
	Recalls int         `json:"recalls"`
	TooLong int         `json:"too_long"` // questions refused for the size of the prompt
	Spent
}

// New chooses at most limit questions, spread over the sessions.
func New(ctx context.Context, sessions []*eval.Session, o eval.Options, limit int) (*Quiz, error) {
	q := &Quiz{fixedTokens: o.FixedTokens}
	for _, s := range sessions {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		p := paper{session: s, views: map[eval.Policy]plan.Plan{}}
		for _, policy := range eval.Policies {
			p.views[policy] = s.LastView(policy, o)
		}
		p.questions = questions(s, p.views, limit)
		if len(p.questions) > 0 {
			q.papers = append(q.papers, p)
		}
		if len(q.papers) == limit {
			break
		}
	}
	if len(q.papers) == 0 {
		return nil, ErrNoQuestions
	}
	for extra := q.Questions() - limit; extra > 0; extra-- {
		longest := &q.papers[0]
		for i := range q.papers {
			if len(q.papers[i].questions) >= len(longest.questions) {
				longest = &q.papers[i]
			}
		}
		longest.questions = longest.questions[:len(longest.questions)-1]
	}
	return q, nil
}

// Questions counts what is asked under each policy.
func (q *Quiz) Questions() (n int) {
	for _, p := range q.papers {
		n += len(p.questions)
	}
	return n
}

// Tokens estimates the input to expect, and the input if every round is used.
func (q *Quiz) Tokens() (expected, most int) {
	const questionTokens, roundTokens = 400, 1000
	for _, p := range q.papers {
		for policy, view := range p.views {
			rounds := 2 // run the tool again, then answer
			if policy == eval.Full {
				rounds = 1
			} else if policy.HasRecall() {
				rounds = 3 // search, read, answer
			}
			for round := range MaxRounds {
				tokens := len(p.questions) * (view.Tokens - q.fixedTokens + questionTokens + round*roundTokens)
				most += tokens
				if round < rounds {
					expected += tokens
				}
			}
		}
	}
	return expected, most
}

// Run asks each question under each policy, and calls progress after each
// question. With an error it still reports what was answered.
func (q *Quiz) Run(ctx context.Context, provider *Provider, progress func(done int)) (*Report, error) {
	report := &Report{Model: provider.Model}
	for _, policy := range eval.Policies {
		report.Policies = append(report.Policies, Score{Policy: policy})
	}
	done := 0
	for _, p := range q.papers {
		if err := p.run(ctx, provider, report.Policies, func() { done++; progress(done) }); err != nil {
			return report, err
		}
	}
	return report, nil
}

func (p paper) run(ctx context.Context, provider *Provider, scores []Score, asked func()) error {
	reader, err := p.session.Recall(ctx)
	if err != nil {
		return err
	}
	defer reader.Store.Close()
	for _, q := range p.questions {
		for i := range scores {
			a := attempt{provider: provider, reader: reader, question: q, score: &scores[i]}
			if err := a.run(ctx, p.views[scores[i].Policy].View); err != nil {
				return fmt.Errorf("ask %s: %w", provider.Model, err)
			}
		}
		asked()
	}
	return nil
}

// Table gives the scores as text: two rows of headings, then one for each policy.
func (r *Report) Table() [][]string {
	rows := [][]string{
		{"", "", "", "Without a", "", "", "Too", "Input", "Cached", "Output"},
		{"Policy", "Asked", "Correct", "re-run", "Re-runs", "Recalls", "long", "tokens", "tokens", "tokens"},
	}
	for _, s := range r.Policies {
		row := []string{s.Policy.Title()}
		for _, n := range []int{s.Asked, s.Correct, s.Unaided, s.Reruns, s.Recalls, s.TooLong, s.InputTokens, s.CachedTokens, s.OutputTokens} {
			row = append(row, textutil.Number(n))
		}
		rows = append(rows, row)
	}
	return rows
}
