package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/transcript"
)

func TestASummaryOfTheAllowedSizeIsShownWhole(t *testing.T) {
	for _, word := range []string{"internationalization ", "日本語の要約。", "a1_B2/", "so it goes\n", "``` "} {
		for _, budget := range []int{350, 500, 900, 3000, 20_000} {
			c := newChat(t, budget)
			if word == "internationalization " { // as a host's tokenizer counts long words
				c.path = plan.NewPath(plan.Counter{Text: func(s string) int { return len(strings.Fields(s)) }})
			}
			c.settings.Mode = plan.Summary
			c.user("Begin.")
			for window := 1; window < 4; {
				c.run(shell(fmt.Sprint("./check ", c.ids), prose(c.ids, budget/3), c.ids%2))
				next, _ := plan.Next(c.path, c.records, c.settings, c.call)
				var summary string
				if need := next.Need; need != nil {
					if need.Tokens < 10 {
						t.Fatalf("budget %d: a model is asked for %d tokens", budget, need.Tokens)
					}
					for c.path.Count(summary+word+"END") <= need.Tokens {
						summary += word
					}
					summary += "END"
					c.call.Summary = &plan.Summarized{Last: need.Entries[len(need.Entries)-1].ID, Text: summary}
				}
				next = c.next()
				window = next.Window
				if !strings.Contains(foldText(next.View), summary) {
					t.Errorf("%q, budget %d: window %d lacks part of its summary", word, budget, window)
					break
				}
			}
		}
	}
}

func (c *chat) fetch(handle, output string) {
	c.ids++
	id := fmt.Sprint("call_", c.ids)
	c.add(transcript.Assistant, transcript.Event{Kind: transcript.Call, Tool: "fetch", CallID: id, Text: "{}"})
	c.add(transcript.User, transcript.Event{Kind: transcript.Result, CallID: id, Text: output, Handle: handle})
}

func TestStatedHandlesSurviveThreeFoldsWhole(t *testing.T) {
	handles := []string{"/var/spool/agent/out 7.json", "blob://bucket/key?part=2&v=9", "page:" + strings.Repeat("ab12", 20)}
	c := newChat(t, 8000)
	c.user("Begin.")
	for _, handle := range handles {
		c.fetch(handle, "some rows")
	}
	for window := 1; window < 5; {
		c.run(shell(fmt.Sprint("./deploy ", c.ids), prose(c.ids, 600), 1))
		next := c.next()
		window = next.Window
		if window > 1 && len(next.New) > 0 {
			if wantIn(t, foldText(next.View), handles...); t.Failed() {
				t.Fatalf("window %d", window)
			}
		}
	}
}

func TestAStatedHandleThatHoldsASecretIsNotShown(t *testing.T) {
	c := newChat(t, 8000)
	c.user("Begin.")
	c.fetch("https://files.example/a?key="+secret, prose(1, 20_000))
	c.next()
	c.workUntil(2)
	for _, r := range c.records {
		if strings.Contains(r.Text, "files.example") {
			t.Errorf("a %s shows all or part of the handle", r.Kind)
		}
	}
}
