package unelide

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan"
)

// Off turns off a setting in [Options] for which zero means the default.
const Off = -1

// Mode says what stands in the place of folded turns. The zero value is [ModeIndex].
type Mode string

const (
	// ModeIndex leaves an index: what was asked and concluded, where the work
	// stands, and the exact names that the agent may need again.
	ModeIndex Mode = "index"
	// ModeNotes adds the notes that the model writes for itself. It is reminded to
	// write them as the budget nears, and may start a fresh window.
	ModeNotes Mode = "notes"
	// ModeSummary adds a model's rolling summary, for long chats in which the
	// thread matters more than exact names.
	ModeSummary Mode = "summary"
)

// A Summarizer writes the summaries of [ModeSummary].
type Summarizer interface {
	// Summarize gives a model's answer to prompt, in at most maxTokens. If it
	// fails, overruns or takes over a minute, the fold goes ahead without one.
	Summarize(ctx context.Context, prompt string, maxTokens int) (string, error)
}

// Options shape the view that the model is sent. The zero value is the defaults.
type Options struct {
	// Budget is the most tokens in a request, system prompt and tools included.
	// The default is 100,000. It cannot be Off.
	Budget int

	// Mode says what a fold holds.
	Mode Mode

	// Summarizer is required for a [Session] in [ModeSummary]. The default of a
	// [Transport] is the request's own model. It must not call the same session.
	Summarizer Summarizer

	// ChatRecall adds a few snippets of folded turns beside a new user message
	// that matches them. It is for assistants without tools.
	ChatRecall bool

	// Authorize, if set, is asked before any event is read, found by a search or
	// recalled, by you or by the model. Any error denies it: it then reads as
	// unknown and is left out of all counts. It does not filter the view itself.
	// It must be safe for concurrent use, and must not call the same session.
	Authorize func(ctx context.Context, session, ref string) error

	// Evidence, if set, files the conversation under that agent and repository, and
	// lets it ask what their earlier sessions tried: history_evidence joins the
	// tools. Evidence is experimental.
	Evidence *Scope

	// KeepFirst is how many messages after the leading directives are never
	// folded, rounded up so that calls keep their results. The default is 1, and
	// Off keeps none.
	KeepFirst int

	// MaxMessages also folds when the view would pass so many messages. Zero or
	// Off is no limit.
	MaxMessages int

	// SpillChars is, by tool, the longest result that is shown whole, in
	// characters. A longer one is spilled: shown as a preview and a ref. The name
	// "*" stands for every other tool, and the names that coding agents give one
	// tool, such as Bash and shell, count as the same. The default is 25,000, or
	// 30,000 for a shell, and shrinks under a small budget. Off is no limit.
	SpillChars map[string]int

	// PreviewChars is how much of a spilled result is shown. The default is 4,000,
	// and shrinks under a small budget. Off shows none.
	PreviewChars int

	// CacheLifetime is how long the provider keeps an unused prompt in its cache.
	// After a longer pause a fold costs nothing, so a well-filled view folds early.
	// The default comes from the request's cache marks or its format. With Off no
	// fold comes early.
	CacheLifetime time.Duration

	// CountTokens counts the tokens of a text, and must be safe for concurrent
	// use. The default is a fast estimate. The usage that the provider reports
	// corrects either.
	CountTokens func(string) int

	// Logger receives warnings, which hold no conversation text. The default is
	// [slog.Default].
	Logger *slog.Logger
}

// settings fills in the defaults, or names the first option that cannot work.
func (o Options) settings() (plan.Settings, error) {
	s := plan.Defaults(cmp.Or(o.Budget, plan.DefaultBudget))
	s.Mode, s.ChatRecall = cmp.Or(plan.Mode(o.Mode), s.Mode), o.ChatRecall
	s.KeepFirst, s.MaxMessages = max(0, cmp.Or(o.KeepFirst, s.KeepFirst)), max(0, o.MaxMessages)
	s.CacheLifetime = o.CacheLifetime
	s.Spill = plan.Spill{Chars: o.SpillChars[otherTools], Preview: o.PreviewChars}

	var toolsErr error
	s.Spill.Tools, toolsErr = o.toolLimits()
	if err := cmp.Or(
		s.Validate(), toolsErr, o.Evidence.validate(),
		checkLimit("KeepFirst", o.KeepFirst), checkLimit("MaxMessages", o.MaxMessages),
		checkLimit("PreviewChars", o.PreviewChars), checkLimit("CacheLifetime", o.CacheLifetime),
	); err != nil {
		return plan.Settings{}, fmt.Errorf("unelide: %w options: %w", ErrInvalid, err)
	}
	return s, nil
}

const otherTools = "*"

// toolLimits gives SpillChars by canonical name.
func (o Options) toolLimits() (map[string]int, error) {
	if len(o.SpillChars) == 0 {
		return nil, nil
	}
	limits := map[string]int{}
	for _, tool := range slices.Sorted(maps.Keys(o.SpillChars)) {
		field, name, chars := fmt.Sprintf("SpillChars[%q]", tool), clients.Canonical(tool), o.SpillChars[tool]
		if err := checkLimit(field, chars); err != nil {
			return nil, err
		}
		if tool == otherTools {
			continue
		}
		if other, set := limits[name]; set && other != chars {
			return nil, fmt.Errorf("%s is %d, but another name of the same tool has %d", field, chars, other)
		}
		limits[name] = chars
	}
	return limits, nil
}

func checkLimit[N int | time.Duration](field string, n N) error {
	if n < Off {
		return fmt.Errorf("%s is %v: use a positive number, 0 for the default, or Off", field, n)
	}
	return nil
}

// counter keeps the estimate's allowance for the framing of each message.
func (o Options) counter() plan.Counter {
	c := plan.Estimate
	if o.CountTokens != nil {
		c.Text = o.CountTokens
	}
	return c
}

func (o Options) logger() *slog.Logger { return cmp.Or(o.Logger, slog.Default()) }
