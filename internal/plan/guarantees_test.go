package plan_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/text/tokens"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// The engine tests "nothing is lost", which needs a store.

func TestGuaranteeBudgetHolds(t *testing.T) {
	eachView(t, func(t *testing.T, c *chat, _, now plan.Plan) {
		counted := c.call.FixedTokens
		for _, text := range texts(now.View) {
			counted += tokens.Estimate(text)
		}
		counted = int(float64(counted) * max(1, c.call.Correction))
		if counted > now.Tokens || now.Tokens > c.settings.Budget {
			t.Errorf("the text has %d tokens and the plan says %d, in a budget of %d", counted, now.Tokens, c.settings.Budget)
		}
		if limit := c.settings.MaxMessages; limit > 0 && len(now.View)-1 > limit {
			t.Errorf("%d messages, want at most %d", len(now.View)-1, limit)
		}
	})
}

func TestGuaranteePinsStayVerbatimAndInOrder(t *testing.T) {
	eachView(t, func(t *testing.T, c *chat, _, now plan.Plan) {
		entries := c.path.Entries()
		want := map[int]bool{}
		for i := range 2 + c.settings.KeepFirst {
			want[i] = true
		}
		request, reply := 0, 0
		for i, e := range entries {
			if e.Events[0].Origin == transcript.Typed {
				request = i
			} else if e.Role == transcript.Assistant {
				reply = i
			}
		}
		want[request] = true
		for i := reply; i < len(entries); i++ {
			want[i] = true
		}
		last := -1
		for _, it := range now.View {
			if it.Entry == nil {
				continue
			}
			if it.Position <= last {
				t.Errorf("entry %d comes after entry %d", it.Position, last)
			}
			if want[it.Position] && !it.Untouched() && it.Entry.Events[0].Kind != transcript.Result {
				t.Errorf("pinned entry %d was changed", it.Position)
			}
			last = it.Position
			delete(want, it.Position)
		}
		if len(want) > 0 {
			t.Errorf("pinned entries %v are missing", want)
		}
	})
}

func TestGuaranteeEveryViewIsValid(t *testing.T) {
	eachView(t, func(t *testing.T, c *chat, _, now plan.Plan) {
		shown := map[transcript.ID]bool{}
		for _, it := range now.View {
			for i := 0; it.Entry != nil && i < len(it.Entry.Events); i++ {
				shown[it.Entry.Events[i].ID] = true
			}
		}
		for _, e := range c.path.Entries() {
			for _, ev := range e.Events {
				if ev.Kind == transcript.Result && shown[ev.ID] != shown[ev.Call] {
					t.Errorf("result %s is parted from its call", ev.Ref)
				}
			}
		}
		if len(now.New) == 0 {
			return
		}
		for _, api := range []transcript.API{"anthropic", "chat", "responses"} {
			body, err := wire.Convert(api, now.View, wire.Options{})
			if err == nil {
				err = fakeprovider.Check(string(api), body)
			}
			if err != nil {
				t.Errorf("%s: %v", api, err)
			}
		}
	})
}

func TestGuaranteePrefixIsStable(t *testing.T) {
	eachView(t, func(t *testing.T, c *chat, before, now plan.Plan) {
		old, current := texts(before.View), texts(now.View)
		if before.Window == now.Window && (len(current) < len(old) || !slices.Equal(old, current[:len(old)])) {
			t.Error("the view changed without a fold")
		}
		// A restart knows only the records, and may have a higher budget.
		higher := c.settings
		higher.Budget *= 3
		again, err := plan.Next(c.path.Fork(len(c.path.Entries())), c.records, higher, c.call)
		if err != nil || len(again.New) > 0 || !slices.Equal(texts(again.View), current) {
			t.Errorf("after a restart the view differs, with %d new records and error %v", len(again.New), err)
		}
	})
}

func TestGuaranteeOmissionIsVisible(t *testing.T) {
	eachView(t, func(t *testing.T, c *chat, _, now plan.Plan) {
		omitted, fold := len(c.path.Entries()), foldText(now.View)
		for _, it := range now.View {
			if it.Entry != nil {
				omitted--
			}
		}
		if fold == "" {
			if omitted != 0 {
				t.Errorf("%d entries are absent with no fold", omitted)
			}
			return
		}
		if want := fmt.Sprintf("[earlier %d turns omitted]\n", omitted); !strings.HasPrefix(fold, want) {
			t.Errorf("the fold opens with %.40q, want %q", fold, want)
		}
		wantIn(t, fold, "history_search", "history_read")
	})
}

func TestGuaranteeOneReminderInEachWindow(t *testing.T) {
	reminders := func(view transcript.View) int {
		return strings.Count(strings.Join(texts(view), ""), "[context reminder]")
	}
	var jumped sync.Map // the chats whose last step may have jumped over the reminder
	eachView(t, func(t *testing.T, c *chat, before, now plan.Plan) {
		got := reminders(now.View)
		if got > 1 || got > 0 && c.settings.Mode != plan.Notes {
			t.Errorf("%d reminders in mode %s", got, c.settings.Mode)
		}
		for _, r := range now.New {
			if r.Kind == transcript.ReminderRecord && r.Key != fmt.Sprint(now.Window) {
				t.Errorf("a reminder was stored for window %s, which the model will not see again", r.Key)
			}
		}
		forced := before.Window > 0 && now.Window > before.Window && now.Fold.Cause != "new_context"
		// Only a step with much that cannot be spilled may jump over the reminder.
		jumps := c.unspillableSince(before) >= (c.settings.Budget-c.call.FixedTokens)/10
		jumpedBefore, _ := jumped.Swap(c, jumps)
		if c.settings.Mode == plan.Notes && forced && reminders(before.View) == 0 &&
			(now.Fold.Cause != "budget" || !jumps && jumpedBefore != true) {
			t.Errorf("window %d ended (%s) with no reminder, at %d of %d tokens and %d of %d messages",
				before.Window, now.Fold.Cause, before.Tokens, c.settings.Budget, len(before.View)-1, c.settings.MaxMessages)
		}
	})
}

func (c *chat) unspillableSince(before plan.Plan) (total int) {
	last := 0
	for _, it := range before.View {
		last = max(last, it.Position)
	}
	for _, e := range c.path.Entries()[last+1:] {
		for _, ev := range e.Events {
			if ev.Kind != transcript.Result || clients.ClassOf(ev.Tool) == clients.Recall {
				total += c.path.Count(ev.Text)
			}
		}
	}
	return total
}

var rowPattern = regexp.MustCompile(`(?m)^(r-\w{8}) Bash .* → (\w+)`)

func eventsByRef(c *chat) map[transcript.Ref]transcript.Event {
	events := map[transcript.Ref]transcript.Event{}
	for _, e := range c.path.Entries() {
		for _, ev := range e.Events {
			events[ev.Ref] = ev
		}
	}
	return events
}

func TestGuaranteeOutcomesAreAuthoritative(t *testing.T) {
	rows := 0
	eachView(t, func(t *testing.T, c *chat, _, now plan.Plan) {
		for _, r := range now.New {
			events := eventsByRef(c)
			for _, row := range rowPattern.FindAllStringSubmatch(r.Text, -1) {
				rows++
				if want := events[transcript.Ref(row[1])].Outcome.State(); row[2] != string(want) {
					t.Errorf("row %q, want outcome %s", row[0], want)
				}
			}
		}
	})
	if rows == 0 {
		t.Error("no rows were checked")
	}
}

func TestGuaranteeRefsAreExact(t *testing.T) {
	refs, cursors := regexp.MustCompile(`\br-[0-9a-z]+`), regexp.MustCompile(`Y3Vy\S*`)
	whole := regexp.MustCompile(`^Y3Vyc29y\d{6}OnYyOpK5MjAyNg=="$`)
	eachView(t, func(t *testing.T, c *chat, _, now plan.Plan) {
		for _, r := range now.New {
			events := eventsByRef(c)
			for _, ref := range refs.FindAllString(r.Text, -1) {
				if _, ok := events[transcript.Ref(ref)]; !ok && ref != "r-00000000" {
					t.Errorf("%s names no event", ref)
				}
			}
			for _, got := range cursors.FindAllString(r.Text, -1) {
				if !whole.MatchString(got) {
					t.Errorf("%q is part of a cursor", got)
				}
			}
		}
	})
}

func TestGuaranteeHistoryIsData(t *testing.T) {
	opening, asUser := regexp.MustCompile("(?m)^(`{3,})chat recall$"), regexp.MustCompile(`(?m)^\[user (r-\w+)\]`)
	eachView(t, func(t *testing.T, c *chat, _, now plan.Plan) {
		for _, r := range now.New {
			match := opening.FindStringSubmatchIndex(r.Text)
			if match == nil {
				wantNotIn(t, r.Text, "parser", "request ", "answer ")
				continue
			}
			fence, inside := r.Text[match[2]:match[3]], r.Text[match[1]:]
			if strings.Index(inside, fence) != len(inside)-len(fence) {
				t.Errorf("the fence closes early in:\n%s", r.Text)
			}
			if r.Kind != transcript.FoldRecord {
				continue
			}
			events := eventsByRef(c)
			for _, line := range asUser.FindAllStringSubmatch(r.Text, -1) {
				if events[transcript.Ref(line[1])].Origin != transcript.Typed {
					t.Errorf("%s is shown as the user's words", line[1])
				}
			}
		}
	})
}

func TestGuaranteeSecretsDoNotSpread(t *testing.T) {
	eachView(t, func(t *testing.T, _ *chat, _, now plan.Plan) {
		for _, r := range now.New {
			wantNotIn(t, r.Text, "Zq8xW3")
		}
	})
}

func TestGuaranteeRecallIsNeverSpilled(t *testing.T) {
	eachView(t, func(t *testing.T, _ *chat, _, now plan.Plan) {
		for _, it := range now.View {
			for _, swap := range it.Swaps {
				if ev := it.Entry.Events[swap.Event]; clients.ClassOf(ev.Tool) == clients.Recall {
					t.Errorf("recall answer %s was spilled", ev.Ref)
				}
			}
		}
	})
}
