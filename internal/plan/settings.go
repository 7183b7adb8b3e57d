package plan

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/transcript"
)

// Mode says what a fold holds.
type Mode string

// The modes.
const (
	Index   Mode = "index"
	Notes   Mode = "notes"
	Summary Mode = "summary"
	Marker  Mode = "marker"
)

// Settings are the user's choices.
type Settings struct {
	Budget      int // tokens for the whole request
	Mode        Mode
	KeepFirst   int // messages pinned after the leading directives
	MaxMessages int // 0 for no limit
	Spill       Spill
	ChatRecall  bool   // add snippets of folded turns beside a message that matches them
	Policy      Policy // nil for Deep

	// CacheLifetime is how long the provider keeps an unused prompt. Zero leaves
	// that to the request, and with Off no fold comes early.
	CacheLifetime time.Duration
}

// DefaultBudget is in tokens. docs/evaluation.md gives the reason for it.
const DefaultBudget = 100_000

// Defaults gives the settings for a budget.
func Defaults(budget int) Settings {
	return Settings{Budget: budget, Mode: Index, KeepFirst: 1}
}

// Validate names the first setting that cannot work.
func (s Settings) Validate() error {
	switch {
	case s.Budget <= 0:
		return errors.New("the budget must be a positive number of tokens")
	case s.Mode != Index && s.Mode != Notes && s.Mode != Summary && s.Mode != Marker:
		return fmt.Errorf("unknown mode %q: use index, notes, summary or marker", s.Mode)
	case s.KeepFirst < 0:
		return errors.New("the number of first messages to keep cannot be negative")
	case s.MaxMessages < 0:
		return errors.New("the message limit cannot be negative")
	}
	return nil
}

// The default sizes for spills, in characters.
const (
	DefaultResultChars  = 25_000
	DefaultShellChars   = 30_000
	DefaultPreviewChars = 4_000

	// Off turns a size limit off.
	Off = -1

	// Below this many tokens of room the defaults shrink in proportion, so that
	// no one result takes much over a quarter of it.
	fullScaleRoom = 25_000
	smallestScale = 0.05
)

// Spill holds the size limits for results, in characters. Zero is the default.
type Spill struct {
	Chars   int            // for tools without a limit of their own
	Tools   map[string]int // by clients.Canonical name
	Preview int
}

// Limit gives a tool's limit, or Off, with the defaults multiplied by scale.
func (s Spill) Limit(tool string, scale float64) int {
	if chars := s.chosen(tool); chars != 0 {
		return chars
	}
	if clients.ClassOf(tool) == clients.Shell {
		return int(DefaultShellChars * scale)
	}
	return int(DefaultResultChars * scale)
}

// chosen gives the limit that the user set for a tool, or 0.
func (s Spill) chosen(tool string) int { return cmp.Or(s.Tools[clients.Canonical(tool)], s.Chars) }

// Scale gives the factor for default sizes when messages have room tokens.
func Scale(room int) float64 {
	return min(1, max(smallestScale, float64(room)/fullScaleRoom))
}

// Call is what the planner must know of one model call beside its history.
type Call struct {
	FixedTokens int     // system prompt and tools
	Correction  float64 // the provider's count over our estimate; 0 if unknown
	Reach       Reach
	Thinking    transcript.ThinkingRule

	// Sent counts the path's entries that an earlier view held or folded, and
	// SentBudget is that view's budget.
	Sent       int
	SentBudget int

	CacheLapsed bool // the provider has dropped the last view from its cache; see [Settings.Lapses]

	Pins []int // the entries that the client asks to keep in every view from now on

	Erasures int // how many purges and expiries the session has had

	CanWriteNotes bool        // the model has the tool, so a reminder makes sense
	Matches       []Match     // for chat recall, the best first; see WantsMatches
	Summary       *Summarized // the answer to Plan.Need

	Ceiling int  // tokens, if the provider has refused a request inside the budget
	Frozen  bool // no new record can be stored, so the last view only grows
	// Lenient is for a request that must go out whatever its size. Pins over
	// the budget are then no error, and a fold that gains too little is skipped.
	Lenient bool
}
