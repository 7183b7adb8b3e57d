package realserver

import (
	"fmt"
	"math"
	"testing"
)

func TestConversationPassesThreeFolds(t *testing.T) {
	const budget, pages = contextTokens - 100, 20
	url := startServer(t)
	for _, f := range formats {
		t.Run(f.name, func(t *testing.T) {
			c := newClient(t, f, url, budget)
			for page := range pages {
				c.readPage()
				c.send(page%2 == 0)
			}
			rows := c.finish()
			if len(rows) != pages || c.refusals > 0 || rows[pages-1].Window < 4 {
				t.Fatalf("got %d requests and %d refusals, want %d and none, with three folds", len(rows), c.refusals, pages)
			}
			if first := rows[0]; isClose(first.ViewTokens, first.Usage.Input) {
				t.Error("the first estimate is right already, so the test cannot show that it converges")
			}
			for i := 1; i < pages; i++ {
				before, row := rows[i-1], rows[i]
				folded := row.Window != before.Window
				if held := row.Usage.CacheRead >= before.Usage.Input; held == folded {
					t.Errorf("request %d: got %d of the last prompt's %d tokens cached, want all unless it folds (%t)",
						i+1, row.Usage.CacheRead, before.Usage.Input, folded)
				}
				// A fold's text is of another kind than that which the server has counted.
				if i >= 3 && !folded && !isClose(row.ViewTokens, row.Usage.Input) {
					t.Errorf("request %d: got an estimate of %d, want it within 5%% of the server's %d", i+1, row.ViewTokens, row.Usage.Input)
				}
			}
		})
	}
}

func isClose(estimate, count int) bool { return math.Abs(float64(estimate)/float64(count)-1) <= 0.05 }

// The default budget is far over this server's context, as it is for many local models.
func TestOverflowIsRecoveredFrom(t *testing.T) {
	url := startServer(t)
	for _, f := range formats {
		for _, streamed := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s,streamed=%t", f.name, streamed), func(t *testing.T) {
				c := newClient(t, f, url, 0)
				for range 10 {
					c.readPage()
				}
				for range 7 {
					c.readPage()
					c.send(streamed)
				}
				rows := c.finish()
				if last := rows[len(rows)-1]; c.refusals != 1 || rows[0].Window != 2 || last.Window < 3 {
					t.Errorf("got %d refusals and windows %d to %d, want one refusal, a fold for it, and a later fold in time",
						c.refusals, rows[0].Window, last.Window)
				}
			})
		}
	}
}
