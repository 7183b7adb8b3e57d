package source

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/transcript"
)

const testName = "test.jsonl"

func mustRead(tb testing.TB, text string) *Transcript {
	tb.Helper()
	got, err := Read(testName, strings.NewReader(text))
	if err != nil {
		tb.Fatal(err)
	}
	checkLaws(tb, got)
	return got
}

func allEntries(t *Transcript) []*transcript.Entry {
	entries := slices.Clone(t.Entries)
	for _, sub := range t.Subagents {
		entries = append(entries, sub.Entries...)
	}
	return entries
}

// outline spells a path with one line for each event.
func outline(path []*transcript.Entry) string {
	var b strings.Builder
	for _, e := range path {
		for _, ev := range e.Events {
			label := string(ev.Kind)
			switch {
			case e.Compacts:
				label = fmt.Sprintf("%s keeping %d", ev.Origin, e.Kept)
			case ev.Kind == transcript.Call:
				label += " " + ev.Tool
			case ev.Kind == transcript.Result:
				label += " " + ev.Tool + " " + ev.Outcome.String()
			case ev.Kind == transcript.Message && e.Role == transcript.User:
				label = string(ev.Origin)
			case ev.Kind == transcript.Message:
				label = string(e.Role)
			}
			text := bytes.NewBufferString(ev.Text)
			if json.Valid(text.Bytes()) {
				text.Reset()
				_ = json.Compact(text, []byte(ev.Text))
			}
			fmt.Fprintf(&b, "%s: %s\n", label, strings.ReplaceAll(text.String(), "\n", `\n`))
		}
	}
	return b.String()
}

func checkPath(tb testing.TB, got *Transcript, want string) {
	tb.Helper()
	if path := outline(got.Path); path != want {
		tb.Errorf("path is\n%swant\n%s", path, want)
	}
}

// checkLaws checks what holds for every transcript, however damaged.
func checkLaws(tb testing.TB, t *Transcript) {
	tb.Helper()
	if t.Session.ID == "" {
		tb.Error("the session has no id")
	}
	spoken := map[transcript.ID]bool{{}: true}
	var previous transcript.ID
	for i, e := range t.Entries {
		switch {
		case len(e.Events) == 0 || len(e.Raw) == 0 || e.Events[0].ID != e.ID:
			tb.Fatalf("entry %d has %d events and %d bytes, or is not sealed", i, len(e.Events), len(e.Raw))
		case e.Bookkeeping() && (e.Parent != previous || len(e.Events) != 1 || e.Events[0].Text != ""):
			tb.Errorf("bookkeeping %d has parent %v and %d events, want %v and one without text", i, e.Parent, len(e.Events), previous)
		case !e.Bookkeeping() && !spoken[e.Parent]:
			tb.Errorf("entry %d has parent %v, want an earlier conversation entry", i, e.Parent)
		}
		spoken[e.ID], previous = !e.Bookkeeping(), e.ID
	}
	var leaf transcript.ID
	for i, e := range t.Path {
		if e.Parent != leaf || !spoken[e.ID] {
			tb.Errorf("path entry %d has parent %v, want a conversation entry under %v", i, e.Parent, leaf)
		}
		leaf = e.ID
	}
	if t.Session.Leaf != leaf {
		tb.Errorf("leaf = %v, want %v", t.Session.Leaf, leaf)
	}
	for _, sub := range t.Subagents {
		checkLaws(tb, sub)
	}
}

// checkNothingLost checks that the entries hold exactly the lines of data.
func checkNothingLost(tb testing.TB, t *Transcript, data []byte) {
	tb.Helper()
	if slices.Contains([]string{"gemini-cli", "opencode", "atif"}, t.Session.Agent) {
		checkPiecesJoin(tb, t, data)
		return
	}
	var got, want []string
	for _, e := range allEntries(t) {
		got = append(got, string(e.Raw))
	}
	for line := range strings.Lines(string(data)) {
		line = strings.TrimRight(line, "\r\n")
		if line != "" {
			want = append(want, line)
		}
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		tb.Errorf("the %d entries differ from the %d lines", len(got), len(want))
	}
}

// checkPrefix checks that the records in the start of a file have the ids that
// they have in the whole.
func checkPrefix(tb testing.TB, name string, whole *Transcript, start []byte) {
	tb.Helper()
	part, err := Read(name, bytes.NewReader(start))
	if err != nil {
		return // too short to recognise
	}
	checkLaws(tb, part)
	replied := slices.ContainsFunc(part.Path, func(e *transcript.Entry) bool { return e.Role == transcript.Assistant })
	if !replied && (!part.Client || slices.Contains([]string{"swe-agent", "mini-swe-agent", "atif"}, part.Session.Agent)) {
		return // its name is not settled yet
	}
	for i, e := range part.Entries {
		if json.Valid(e.Raw) && e.ID != whole.Entries[i].ID {
			tb.Fatalf("in the first %d bytes, entry %d has id %v, want %v", len(start), i, e.ID, whole.Entries[i].ID)
		}
	}
}
