package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/transcript"
)

func TestFoldCutsDeep(t *testing.T) {
	c := newChat(t, 12000)
	c.user("Port the parser.")
	if got := c.workUntil(4).Tokens; got > 12000*4/5 {
		t.Errorf("%d tokens after a fold, want at most four fifths of the budget", got)
	}
}

func TestMessageLimitFoldsAChatWithoutTools(t *testing.T) {
	c := newChat(t, 100_000)
	c.settings.MaxMessages = 40
	for turn := range 150 {
		c.user(fmt.Sprint("question ", turn))
		if next := c.next(); len(next.View) > 40 || next.Window > 1+turn/9 {
			t.Fatalf("turn %d: %d messages in window %d", turn, len(next.View), next.Window)
		}
		c.agent(fmt.Sprint("answer ", turn))
	}
}

func thought(c *chat, think bool) {
	c.ids++
	id := fmt.Sprint("call_", c.ids)
	events := []transcript.Event{{Kind: transcript.Call, Tool: "Read", CallID: id, Text: "{}"}}
	if think {
		events = slices.Insert(events, 0, transcript.Event{Kind: transcript.Thinking, Text: "hmm " + id})
	}
	c.add(transcript.Assistant, events...)
	c.add(transcript.User, transcript.Event{Kind: transcript.Result, CallID: id, Text: prose(c.ids, 1500)})
}

func TestBoundThinkingGoesAtAFoldAndNewThinkingStays(t *testing.T) {
	c := newChat(t, 8000)
	c.call.Thinking = transcript.BoundThinking
	c.user("Port the parser.")
	for c.next().Window < 2 {
		thought(c, true)
	}
	thought(c, true)
	view := strings.Join(texts(c.next().View), "")
	if got := strings.Count(view, "hmm "); got != 1 || !strings.Contains(view, fmt.Sprint("hmm call_", c.ids)) {
		t.Errorf("%d thinking blocks in view, want only the one made after the fold", got)
	}
}

func TestOpenRequestKeepsItsLeadingThinking(t *testing.T) {
	c := newChat(t, 8000)
	c.call.Thinking = transcript.LeadingThinking
	c.user("Port the parser.")
	thought(c, true)
	for c.next().Window < 3 {
		thought(c, false)
	}
	if got := texts(c.next().View)[2]; !strings.HasPrefix(got, "hmm call_1\n") {
		t.Errorf("the replies open with %q, want its thinking", got)
	}
}

func TestHostedCallStaysWithItsLaterResult(t *testing.T) {
	for size := 100; size < 4000; size += 300 {
		c := newChat(t, 3000)
		c.user("Look it up.")
		c.agent(prose(1, 9000))
		c.user("Go on.")
		hosted := transcript.Event{Kind: transcript.Other, CallID: "srvtoolu_1", Text: "hosted"}
		c.add(transcript.Assistant, hosted, transcript.Event{Kind: transcript.Call, Tool: "Read", CallID: "a", Text: "{}"})
		c.add(transcript.User, transcript.Event{Kind: transcript.Result, CallID: "a", Text: prose(2, size)})
		c.add(transcript.Assistant, hosted)
		c.user("Thanks.")
		if got := strings.Count(strings.Join(texts(c.next().View), ""), "hosted\n"); got != 2 {
			t.Errorf("size %d: %d halves of the hosted call in view, want 2", size, got)
		}
	}
}
