package web

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/doctor"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

func TestCompactedSessionShowsTheFoldThatWasStored(t *testing.T) {
	s := newSite(t, plan.DefaultBudget)
	history, err := source.Read("history.json", strings.NewReader(`[`+messages(60, "")+`]`))
	if err != nil {
		t.Fatal(err)
	}
	c, err := s.Compact(t.Context(), owner, history, plan.Defaults(testBudget), false)
	if err != nil || len(c.New) == 0 {
		t.Fatalf("got error %v, want a fold", err)
	}
	session := "session?id=" + history.Session.ID
	s.get(session, "tab=compacted")
	text := textOf(s.get(session + "&budget=90000&tab=compacted"))
	if fold := strings.TrimSpace(c.New[0].Text); !strings.Contains(text, fold) {
		t.Errorf("the page lacks the stored fold:\n%s", fold)
	}
}

func TestBreakdownIsTheDoctorsNotTheSimulations(t *testing.T) {
	s := newSite(t, testBudget)
	id := s.ingest(messages(60, ""))
	stored, err := replay.Load(t.Context(), s.Store(), owner, id)
	if err != nil {
		t.Fatal(err)
	}
	s.simulate("session?id=" + id)
	s.get("session?tab=breakdown&id="+id, fmt.Sprintf("About %s tokens", textutil.Number(doctor.Session(stored, plan.Spill{}).Tokens)))
}

func TestOnlyAStoredParentIsLinked(t *testing.T) {
	s := newSite(t, testBudget)
	for _, session := range []transcript.Session{{ID: "fork", Parent: "elsewhere"}, {ID: "sub", Parent: "fork"}} {
		if _, err := s.Ingest(t.Context(), owner, &source.Transcript{Session: session}); err != nil {
			t.Fatal(err)
		}
		if got, want := strings.Contains(s.get("session?id="+session.ID), "Parent session"), session.ID == "sub"; got != want {
			t.Errorf("%s links to its parent: got %t, want %t", session.ID, got, want)
		}
	}
}

func TestAReplyIsShownWholeThoughItsResultsInterruptIt(t *testing.T) {
	var entries []*transcript.Entry
	var parent transcript.ID
	for _, reply := range []string{"", "a", "", "a", "", "b"} {
		e := &transcript.Entry{Role: transcript.Assistant, Reply: reply, Events: make([]transcript.Event, 1)}
		if reply == "" {
			e.Role = transcript.User
		}
		e.Seal("session", parent)
		entries, parent = append(entries, e), e.ID
	}
	stored := &replay.Session{Entries: entries, Requests: []transcript.Request{{Leaf: entries[0].ID, API: "anthropic"}}}
	got := newTimeline(stored, stored, plan.Settings{}, "").reply(0)
	if len(got) != 2 || got[0] != entries[1] || got[1] != entries[3] {
		t.Errorf("got %d entries, want the two parts of the first reply", len(got))
	}
}
