package plan_test

import (
	"testing"
	"time"

	"github.com/unelide/unelide/internal/plan"
)

// fill runs commands until the view has that many tokens.
func (c *chat) fill(tokens int) plan.Plan {
	for {
		c.run(shell("./check", prose(c.ids, 1500), 0))
		if next := c.next(); next.Tokens >= tokens || next.Window > 1 {
			return next
		}
	}
}

func TestALapsedCacheFoldsOnlyAWellFilledView(t *testing.T) {
	for _, test := range []struct {
		mode   plan.Mode
		tokens int
		folds  bool
	}{{plan.Index, 8_000, false}, {plan.Index, 15_000, true}, {plan.Notes, 15_000, false}} {
		c := newChat(t, 20_000)
		c.settings.Mode = test.mode
		c.user("Port the parser.")
		before := c.fill(test.tokens)
		c.call.CacheLapsed = true
		got := c.next()
		if before.Fold != nil || (got.Fold != nil) != test.folds || test.folds && got.Fold.Cause != "cache lapsed" {
			t.Errorf("%+v: got fold %+v", test, got.Fold)
		}
		if again := c.next(); len(again.New) > 0 {
			t.Errorf("%+v: a second lapse made %d records, want none", test, len(again.New))
		}
	}
}

func TestTheEndOfATaskFoldsAWellFilledViewThatHasFoldedBefore(t *testing.T) {
	answered := func(c *chat) { c.agent("Done."); c.user("Now the lexer.") }
	for name, test := range map[string]struct {
		window, tokens int
		then           func(*chat)
		folds          bool
	}{
		"after a task": {2, 16_000, answered, true},
		"never folded": {1, 16_000, answered, false},
		"room left":    {2, 9_000, answered, false},
		"interrupted":  {2, 16_000, func(c *chat) { c.user("Not that one.") }, false},
		"plain talk":   {2, 9_000, func(c *chat) { answered(c); c.next(); c.agent(prose(1, 14_000)); c.user("Why?") }, false},
		"turned off":   {2, 16_000, func(c *chat) { c.settings.CacheLifetime = plan.Off; answered(c) }, false},
	} {
		c := newChat(t, 20_000)
		c.user("Port the parser.")
		for now := c.next(); now.Window < test.window || now.Tokens < test.tokens; now = c.next() {
			c.run(shell("./check", prose(c.ids, 1500), 0))
		}
		test.then(c)
		got := c.next()
		if folded := got.Window > test.window; folded != test.folds || folded && got.Fold.Cause != "end of task" {
			t.Errorf("%s: got window %d and fold %+v", name, got.Window, got.Fold)
		}
		if again := c.next(); len(again.New) > 0 {
			t.Errorf("%s: a retry made %d records, want none", name, len(again.New))
		}
	}
}

func TestAnEarlyFoldThatFreesLittleIsNotMade(t *testing.T) {
	c := newChat(t, 20_000)
	c.user(prose(1, 45_000))
	for range 4 {
		c.run(shell("./check", prose(c.ids, 1500), 0))
	}
	c.call.CacheLapsed = true
	if got := c.next(); got.Tokens < 10_000 || len(got.New) > 0 {
		t.Errorf("%d tokens and %d records, want over half of the budget and no record", got.Tokens, len(got.New))
	}
}

func TestTheLifetimeSettingBeatsTheProviders(t *testing.T) {
	hour := func() time.Duration { return time.Hour }
	for _, test := range []struct {
		setting, idle time.Duration
		want          bool
	}{{0, 59 * time.Minute, false}, {0, 61 * time.Minute, true}, {time.Second, 2 * time.Second, true}, {3 * time.Hour, 2 * time.Hour, false}, {plan.Off, 9 * time.Hour, false}} {
		if got := (plan.Settings{CacheLifetime: test.setting}).Lapses(test.idle, hour); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestALowerCountIsBelievedOnlyOfTextThatWasSent(t *testing.T) {
	c := newChat(t, 20_000)
	c.call.Correction, c.settings.Spill.Chars = 0.7, plan.Off
	c.user("Port the parser.")
	before := c.fill(17_000)
	if before.Window != 1 || c.path.Tokens() < 22_000 {
		t.Fatalf("window %d at an estimate of %d, want no fold though the estimate is past the budget", before.Window, c.path.Tokens())
	}
	// This would fit if it too were counted at 0.7.
	text := ""
	for c.path.Count(text) < 20_200-before.Tokens {
		text += prose(len(text), 200)
	}
	c.run(shell("./dump", text, 0))
	if got := c.next(); got.Window != 2 || got.Correction != 1 {
		t.Errorf("window %d under a correction of %v, want a fold planned on the bare estimate", got.Window, got.Correction)
	}
}
