package proxy_test

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/serve/proxy"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

const reminder = "[context reminder]"

func inMode(mode plan.Mode) option {
	return func(c *proxy.Config, _ *fake.Config) { c.Settings.Mode = mode }
}

func roomy(c *proxy.Config, _ *fake.Config) { c.Settings.Budget = 12_000 }

func noteCall(name, text string) fake.Call {
	return fake.Call{Name: "notes_write", Arguments: `{"name":` + quoted(name) + `,"text":` + quoted(text) + `,"append":true}`}
}

var (
	resetCall     = fake.Call{Name: "new_context", Arguments: "{}"}
	windowPattern = regexp.MustCompile(`This is context window (\d+)`)
)

func windowOf(req *fake.Request) int {
	if m := windowPattern.FindStringSubmatch(req.Text()); m != nil {
		n, _ := strconv.Atoi(m[1])
		return n
	}
	return 1
}

func TestNotesLastFiveWindowsWithOneReminderInEach(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s")
		r.will(calls("", noteCall("plan", "The heron key opens the vault."), shellCall))
		for window := 1; window <= 5; window++ {
			for a.work(1); windowOf(r.last().Request) < window || !strings.Contains(r.last().Request.Text(), reminder); {
				a.work(1)
			}
			r.restart()
			a.try() // a retry
			if window == 2 {
				r.will(calls("", noteCall("plan", "Then feed the walrus.")), calls("", resetCall))
			}
			if window == 3 || window == 4 {
				cause := map[int]string{3: "; cause: new_context)", 4: "windows 1-3)"}[window]
				r.wantIn("the fold", r.last().Request.Text(), cause, "The heron key opens the vault.\nThen feed the walrus.")
				r.wantIn("the search", a.recalled(searchCall(a.fact(1))).Text, a.fact(1))
			}
		}
		r.wantIn("the note", a.recalled(fake.Call{Name: "notes_read", Arguments: `{"name":"plan"}`}).Text, "version 2", "heron key")
		r.wantIn("the search", a.recalled(searchCall("heron")).Text, "heron key")

		// A reminder stays where it first stood, with the same text before it.
		before := map[int]string{}
		for _, x := range r.provider.Log() {
			text, window := x.Request.Text(), windowOf(x.Request)
			lead, _, found := strings.Cut(text, reminder)
			if found {
				before[window] = cmp.Or(before[window], lead)
			}
			if n := strings.Count(text, reminder); n > 1 || before[window] != "" && lead != before[window] {
				t.Fatalf("window %d has %d reminders, or its reminder moved", window, n)
			}
		}
		if len(before) != 5 {
			t.Errorf("%d windows had a reminder, want 5", len(before))
		}
		r.wantClean()
	}, inMode(plan.Notes), roomy)
}

func TestNotesFollowTheirBranchAndResetsCannotLoop(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s").work(3)
		other := a.fork()
		r.will(calls("", noteCall("idea", "Try the red wire.")), calls("", resetCall), calls("", resetCall), calls("", resetCall))
		a.work(1)
		if got := windowOf(r.last().Request); got != 2 {
			t.Errorf("three resets in a row led to window %d, want 2", got)
		}
		r.wantIn("the fresh window", r.last().Request.Text(), "Mend the build", "Try the red wire.", "history_search")
		r.wantIn("the other branch", other.recalled(fake.Call{Name: "notes_read", Arguments: "{}"}).Text, "no notes")
		r.wantIn("a long note", a.recalled(noteCall("big", strings.Repeat("x", 8001))).Text, "limit is 8000")
		r.wantClean()
	}, inMode(plan.Notes), roomy)
}

func TestALargeResultCannotSkipTheReminder(t *testing.T) {
	r := newRig(t, "anthropic", false, inMode(plan.Notes))
	a := r.agent("s").work(5)
	r.will(calls("", shellCall, shellCall, shellCall, shellCall))
	a.ask()
	a.answer(strings.Repeat("a long line of output\n", 200))
	a.ask()
	if req := r.last().Request; windowOf(req) != 1 || !strings.Contains(req.Text(), reminder) {
		t.Errorf("window %d and no reminder, want the reminder before any fold", windowOf(req))
	}
}

func TestOtherModesHaveNoReminderOrNotesTools(t *testing.T) {
	r := newRig(t, "chat", false)
	r.agent("s").work(enoughToFold)
	for _, x := range r.provider.Log() {
		r.wantNotIn("a request", string(x.Request.Body), reminder, "notes_write", "new_context")
	}
}

var turnPattern = regexp.MustCompile(`turn (\d+)\.`)

// chatModel numbers its turns, and sums up by naming the last turn that it was shown.
func chatModel(summarize func(*fake.Request) (fake.Reply, bool)) option {
	return func(c *proxy.Config, f *fake.Config) {
		c.Settings.Budget, c.Settings.MaxMessages = 3_000, 40
		f.Reply = func(req *fake.Request) fake.Reply {
			turns := turnPattern.FindAllStringSubmatch(req.Messages[len(req.Messages)-1].Text, -1)
			if !strings.Contains(req.Text(), "Write the running summary") {
				n := 0
				if turns != nil {
					n, _ = strconv.Atoi(turns[0][1])
				}
				return fake.Reply{Text: fmt.Sprintf("Answer in turn %d.", n+1)}
			}
			if summarize != nil {
				if reply, ok := summarize(req); ok {
					return reply
				}
			}
			return fake.Reply{Text: "The talk so far reaches #" + turns[len(turns)-1][1] + "#"}
		}
	}
}

func (r *rig) chat() *agent {
	a := r.agent("chat")
	a.tools, a.messages = nil, nil
	return a
}

func TestSummaryReachesTheFirstKeptTurnOfALongChat(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a, folds := r.chat(), 0
		for turn := 1; turn < 300; turn += 2 {
			a.say(fmt.Sprintf("Question in turn %d.", turn)).ask()
			messages := r.last().Request.Messages
			var kept []int
			fold := ""
			for _, m := range messages {
				if before, after, ok := strings.Cut(m.Text, "[earlier "); ok {
					end := strings.LastIndex(after, "```")
					fold, m.Text = "[earlier "+after[:end], before+after[end:]
				}
				for _, match := range turnPattern.FindAllStringSubmatch(m.Text, -1) {
					n, _ := strconv.Atoi(match[1])
					kept = append(kept, n)
				}
			}
			if fold == "" {
				continue
			}
			folds = windowOf(r.last().Request) - 1
			r.wantIn("the fold", fold, fmt.Sprintf("[earlier %d turns omitted]", turn-len(kept)),
				fmt.Sprintf("reaches #%d#", kept[1]-1), "a model's summary of this chat history")
			if len(kept)+1 > 40 || t.Failed() {
				t.Fatalf("turn %d: %d messages", turn, len(kept)+1)
			}
		}
		if folds < 10 {
			t.Errorf("%d folds, want 10 or more", folds)
		}
	}, inMode(plan.Summary), chatModel(nil))
}

func TestFoldGoesAheadWithoutASummaryAndTheNextCoversTheGap(t *testing.T) {
	for name, reply := range map[string]fake.Reply{
		"failed":  {Status: http.StatusTooManyRequests, Body: "{}"},
		"overrun": {Text: strings.Repeat("word ", 3000)},
		"slow":    {Text: "late", Between: func(int) { time.Sleep(300 * time.Millisecond) }},
	} {
		t.Run(name, func(t *testing.T) {
			var prompts []*fake.Request
			r := newRig(t, "chat", true, inMode(plan.Summary), chatModel(func(req *fake.Request) (fake.Reply, bool) {
				prompts = append(prompts, req)
				return reply, len(prompts) == 1
			}), func(c *proxy.Config, _ *fake.Config) {
				c.SummaryModel, c.SummaryTimeout = "cheap", 500*time.Millisecond
			})
			a := r.chat()
			a.header.Set("Authorization", "Bearer made-up")
			secret := "ghp_" + "q7Rw2LxT9vKd4NbZ8mYc1HsF6gJp3AeU5oWi"
			for turn := 1; len(prompts) < 2; turn += 2 {
				a.say(fmt.Sprintf("Question in turn %d. Use %s", turn, secret)).ask()
				if view := r.last().Request.Text(); len(prompts) == 1 {
					r.wantIn("the view", view, foldMarker, "=== Thread")
					r.wantNotIn("the view", view, "=== Summary")
				}
			}
			r.wantIn("the log", r.log.String(), "index alone")
			r.wantIn("the second prompt", prompts[1].Model+prompts[1].Header.Get("Authorization")+prompts[1].Text(), "cheapBearer made-up", "turn 3.")
			r.wantNotIn("the second prompt", prompts[1].Text(), secret)
		})
	}
}

func TestChatRecallPutsSnippetsBesideAMatchingMessage(t *testing.T) {
	const lead = "[chat recall]"
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.chat()
		a.say("Hello.").ask()
		a.say("My sister's ferret is called Biscuit.").ask()
		for turn := 5; !strings.Contains(r.last().Request.Text(), foldMarker); turn += 2 {
			a.say(fmt.Sprintf("Question in turn %d.", turn)).ask()
		}
		a.say("What was the ferret called?").ask()
		view := r.last().Request.Text()
		_, beside, _ := strings.Cut(view, "What was the ferret called?")
		r.wantIn("what follows the question", beside, lead, "not saved memory", "Biscuit", "r-")
		r.restart()
		a.say("Lovely weather.").ask()
		if next := r.last().Request.Text(); !strings.HasPrefix(next, view) || strings.Count(next, lead) != strings.Count(view, lead) {
			t.Errorf("the next view does not extend the last, or has more snippets:\n%s", next)
		}
	}, inMode(plan.Marker), chatModel(nil), func(c *proxy.Config, _ *fake.Config) { c.Settings.ChatRecall = true })
}
