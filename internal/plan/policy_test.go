package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/plan"
)

// eager folds at half the room, and adds a section that takes all it is offered.
type eager struct{ plan.Deep }

func (eager) FoldAt(room int, _ plan.Moment) int { return room / 2 }

func (e eager) Sections(mode plan.Mode) []plan.Section {
	return append(e.Deep.Sections(mode), plan.Section{
		Name: "filler", Share: 0.05, MostTokens: 10_000,
		Render: func(f *plan.Folding, tokens int) string {
			return fmt.Sprintf("\nfiller for %d entries in %d tokens", len(f.Entries()), tokens)
		},
	})
}

func TestAPolicyDecidesWhenToFoldAndAddsSections(t *testing.T) {
	c := newChat(t, 20_000)
	c.settings.Policy = eager{}
	c.user("Port the parser.")
	next := c.workUntil(2)
	if next.FullTokens < 10_000 || next.FullTokens > 11_000 {
		t.Errorf("folded at %d tokens, want just over 10,000", next.FullTokens)
	}
	index, filler, _ := strings.Cut(foldText(next.View), "\nfiller")
	wantIn(t, index, "=== Calls")
	var entries, tokens int
	if _, err := fmt.Sscanf(filler, " for %d entries in %d tokens", &entries, &tokens); err != nil {
		t.Fatal(err)
	}
	if entries != next.Fold.Turns || tokens < 990 || tokens > 1000 {
		t.Errorf("the section got %d entries and %d tokens, want %d and just under 1,000", entries, tokens, next.Fold.Turns)
	}
}
