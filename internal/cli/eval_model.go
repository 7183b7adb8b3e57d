package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/unelide/unelide/internal/report/eval"
	"github.com/unelide/unelide/internal/report/quiz"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// modelOptions are the flags that put questions to a real model.
type modelOptions struct {
	name, upstream, api string
	questions           int
	yes                 bool

	provider *quiz.Provider // nil without --model
}

func (o *modelOptions) addFlags(f *pflag.FlagSet) {
	f.Var(nonEmpty{&o.name}, "model", "also ask the model `NAME` about folded results; this spends tokens")
	f.Var(nonEmpty{&o.upstream}, "upstream", "the base `URL` of that model's provider")
	f.Var(nonEmpty{&o.api}, "api", "its `API`: "+wire.Choices()+" (default: guessed from the URL and model)")
	f.IntVar(&o.questions, "questions", 10, "ask at most `N` questions under each policy, or set N tasks with --evidence")
	f.BoolVarP(&o.yes, "yes", "y", false, "spend the tokens without asking")
}

func (o *modelOptions) settle(f *pflag.FlagSet) (err error) {
	switch {
	case !slices.ContainsFunc([]string{"model", "upstream", "api", "questions"}, f.Changed):
		return nil
	case o.name == "" || o.upstream == "":
		return usageErrorf("asking a model takes both --model NAME and --upstream URL")
	case o.questions < 1:
		return usageErrorf("--questions is %d, and must be at least 1", o.questions)
	}
	o.provider, err = quiz.NewProvider(o.upstream, o.name, transcript.API(o.api))
	if err != nil {
		return usageError{err}
	}
	o.provider.Key = strings.TrimSpace(os.Getenv(o.provider.KeyVariable()))
	return nil
}

// modelRun spends tokens, and puts what it learns in the result.
type modelRun func(*evalResult) error

// prepareModel gives a run that the user agreed to pay for, or nil without --model.
func (a *app) prepareModel(ctx context.Context, sessions []*eval.Session, o evalOptions) (modelRun, error) {
	p, prepare := o.model.provider, a.prepareQuiz
	if p == nil {
		return nil, nil
	}
	if o.evidence {
		prepare = a.prepareMatched
	}
	run, cost, err := prepare(ctx, sessions, o)
	if err != nil {
		return nil, err
	}
	key := "no key, as " + p.KeyVariable() + " is not set"
	if p.Key != "" {
		key = "the key in " + p.KeyVariable()
	}
	a.notef("this sends your transcripts, with secrets redacted, to %s at %s (%s API, with %s)", p.Model, p.Host(), p.API, key)
	a.notef("%s", cost)
	if o.model.yes {
		return run, nil
	}
	return run, a.confirm(ctx)
}

func (a *app) prepareQuiz(ctx context.Context, sessions []*eval.Session, o evalOptions) (run modelRun, cost string, err error) {
	q, err := quiz.New(ctx, sessions, o.Options, o.model.questions)
	if errors.Is(err, quiz.ErrNoQuestions) {
		return nil, "", withHint(err, "lower --budget, or name longer sessions")
	} else if err != nil {
		return nil, "", err
	}
	expected, most := q.Tokens()
	cost = fmt.Sprintf("%s under each of %d policies: expect about %s input tokens, and about %s if every question takes all %d rounds",
		textutil.Count(q.Questions(), "question"), len(eval.Policies), textutil.Number(expected), textutil.Number(most), quiz.MaxRounds)
	return func(r *evalResult) (err error) {
		p := a.startProgress("asking", q.Questions(), "question")
		defer p.end()
		r.Quiz, err = q.Run(ctx, o.model.provider, p.show)
		return err
	}, cost, nil
}

func (a *app) prepareMatched(ctx context.Context, sessions []*eval.Session, o evalOptions) (run modelRun, cost string, err error) {
	m, err := quiz.NewMatched(ctx, sessions, o.model.questions)
	if errors.Is(err, quiz.ErrNoTasks) {
		return nil, "", withHint(err, "name more sessions from one repository")
	} else if err != nil {
		return nil, "", err
	}
	cost = fmt.Sprintf("%s with evidence off and on: about %s input tokens if every task takes all %d rounds",
		textutil.Count(m.Tasks(), "task"), textutil.Number(m.Tokens()), quiz.MaxRounds)
	return func(r *evalResult) (err error) {
		p := a.startProgress("setting", m.Tasks(), "task")
		defer p.end()
		r.Matched, err = m.Run(ctx, o.model.provider, p.show)
		return err
	}, cost, nil
}

func (a *app) confirm(ctx context.Context) error {
	if !isTerminal(a.stdin) {
		return withHint(errors.New("nothing was sent, as there is no terminal to ask on"), "add --yes to spend these tokens")
	}
	if !a.agrees(ctx, "Go on?") {
		return errors.New("nothing was sent")
	}
	return nil
}
