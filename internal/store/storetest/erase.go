package storetest

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

const private = "the vault opens with\n\"quokkapass\" and nothing else"

func (f fixture) reads(ref transcript.Ref, want error) {
	f.Helper()
	_, err := f.store.Event(f.Context(), everything, ref)
	f.is(err, want)
}

// lacksErased checks all that can be read of a session for the word that the tests erase.
func (f fixture) lacksErased(session string) {
	const word = "quokkapass"
	f.Helper()
	records, err := f.store.Records(f.Context(), "", session)
	f.ok(err)
	requests, err := f.store.Requests(f.Context(), "", session)
	f.ok(err)
	all := fmt.Sprint(requests)
	for _, r := range records {
		all += fmt.Sprint(r.Text, r.Detail.Fold)
	}
	for _, e := range f.entries("", session) {
		all += fmt.Sprint(string(e.Raw), e.Events)
	}
	if strings.Contains(all, word) {
		f.Errorf("session %s still holds %q: %s", session, word, all)
	}
	f.finds(store.Scope{Sessions: []string{session}}, store.Query{Text: word})
}

func (f fixture) record(r transcript.Record) bool {
	f.Helper()
	won, err := f.store.AddRecords(f.Context(), "", "s", []transcript.Record{r})
	f.ok(err)
	return won
}

func changesFollowACursor(f fixture) {
	entries := f.say("s", "one", "two")
	var cursor store.Cursor
	next := func(what string, records, requests, erasures int) {
		c, err := f.store.Changes(f.Context(), "", "s", cursor)
		f.ok(err)
		f.equal(what, []int{len(c.Records), len(c.Requests), c.Next.Erasures}, []int{records, requests, erasures})
		for _, r := range c.Requests {
			f.equal("model and prompt", r.Model+r.Prompt, "m")
		}
		cursor = c.Next
	}
	next("at first", 0, 0, 0)
	for _, e := range entries {
		f.record(transcript.Record{Anchor: e.ID, Kind: transcript.ThinkingRecord})
		f.ok(f.store.AddRequest(f.Context(), "", "s", transcript.Request{Leaf: e.ID, Model: "m", Prompt: "p"}))
		next("after a request", 1, 1, 0)
		next("again", 0, 0, 0)
	}
	_, err := f.store.PurgeEvent(f.Context(), "", entries[0].Events[0].Ref)
	f.ok(err)
	next("after an erasure", 2, 2, 1)
	other, err := f.store.Changes(f.Context(), "other", "s", store.Cursor{})
	f.ok(err)
	f.equal("another owner's", other, store.Changes{})
}

func outlinesAreFilled(f fixture) {
	entries := f.say("s", "one", "two")
	anchor := entries[1].ID
	f.record(transcript.Record{Anchor: anchor, Kind: transcript.FoldRecord, Key: "2", Text: "an index",
		Detail: transcript.Detail{Fold: &transcript.Fold{Window: 2, Summary: "a summary"}}})
	f.record(transcript.Record{Anchor: anchor, Kind: transcript.SpillRecord, Text: "a preview", Detail: transcript.Detail{Target: anchor}})
	f.record(transcript.Record{Anchor: anchor, Kind: transcript.HiddenRecord, Text: "[]"})
	whole, err := f.store.Records(f.Context(), "", "s")
	f.ok(err)
	changes, err := f.store.Changes(f.Context(), "", "s", store.Cursor{})
	f.ok(err)
	got := changes.Records
	f.equal("outlines", got, []transcript.Record{whole[0].Outline(), whole[1].Outline(), whole[2]})
	fills := func(owner string) bool {
		current, err := f.store.Fill(f.Context(), owner, "s", 0, []*transcript.Record{&got[1], &got[0]})
		f.ok(err)
		return current
	}
	f.equal("filled for another owner", []any{fills("other"), got[0].Text}, []any{false, ""})
	f.equal("filled", []any{fills(""), got}, []any{true, whole})
	if _, err := f.store.Fill(f.Context(), "", "s", 0, []*transcript.Record{{Anchor: anchor, Kind: transcript.FoldRecord, Key: "3"}}); err == nil {
		f.Error("a record that was never stored was filled")
	}
	_, err = f.store.PurgeEvent(f.Context(), "", entries[0].Events[0].Ref)
	f.ok(err)
	f.equal("filled after an erasure", fills(""), false)
}

func purgeTakesCopiesAndAnswers(f fixture) {
	entries := Chain("s",
		transcript.Event{Kind: transcript.Message, Text: "keep this"},
		transcript.Event{Kind: transcript.Result, Text: private, CallID: "1"},
		transcript.Event{Kind: transcript.Other, Text: "title: quokkapass"},
		transcript.Event{Kind: transcript.Message, Text: "you said " + private})
	file := &transcript.Entry{Role: transcript.Tool, Reply: transcript.SpillFile, Digest: sha256.Sum256(nil),
		Events: []transcript.Event{{Kind: transcript.Result, CallID: "1", Text: "all about quokkapass"}}}
	file.Seal("s", entries[1].ID)
	f.append("", "s", append(slices.Clone(entries), file))
	ref := entries[1].Events[0].Ref
	f.say("s", "another branch", private)
	f.say("apart", private)
	f.append("other", "s", Chain("s", Messages(private)...))
	f.append("", "later", Chain("later", transcript.Event{Kind: transcript.Result, Tool: "history_evidence", Text: string(ref) + ": quokkapass"}))
	fold := transcript.Record{Anchor: entries[3].ID, Kind: transcript.FoldRecord, Key: "2", Text: "names: quokkapass",
		Detail: transcript.Detail{Fold: &transcript.Fold{Window: 2, Summary: "it is quokkapass"}}}
	f.record(fold)
	f.ok(f.store.AddRequest(f.Context(), "", "s", transcript.Request{Prompt: private}))

	erased, err := f.store.PurgeEvent(f.Context(), "", ref)
	f.ok(err)
	f.equal("events, records and what remains", []any{erased.Events, erased.Records, erased.Remains}, []any{5, 1, []string{"apart"}})
	f.reads(ref, transcript.ErrPurged)
	f.reads(entries[0].Events[0].Ref, nil)
	f.finds(store.Scope{Owner: "other", All: true}, store.Query{Text: "quokkapass"}, private)

	again := f.say("s", "a new root", private+"\n")
	f.equal("marks on the caller's copy", []bool{again[0].HasPurged(), again[1].HasPurged()}, []bool{false, true})
	fold.Key = "3"
	f.equal("a fold from before the purge is taken", f.record(fold), false)
	f.ok(f.store.AddRequest(f.Context(), "", "s", transcript.Request{Prompt: private}))
	f.lacksErased("s")
	f.lacksErased("later")

	// Tombstones work under another key, which another owner has too.
	tombstones, err := f.store.Tombstones(f.Context(), "")
	f.ok(err)
	f.ok(f.store.AddTombstones(f.Context(), "moved", tombstones))
	moved := Chain("s", Messages(private)...)
	f.append("moved", "s", moved)
	f.equal("purged after a move", moved[0].HasPurged(), true)
}

func purgedSessionsStayAway(f fixture) {
	entries := f.say("s", private)
	sub := Chain("sub", Messages("more of quokkapass")...)
	_, err := f.store.Append(f.Context(), transcript.Session{ID: "sub", Parent: "s"}, sub)
	f.ok(err)
	f.ok(f.store.AddRequest(f.Context(), "", "s", transcript.Request{Prompt: "quokkapass"}))
	erased, err := f.store.PurgeSession(f.Context(), "", "s")
	f.ok(err)
	f.equal("sessions", len(erased.Sessions), 2)
	for _, s := range []transcript.Session{{ID: "s"}, {ID: "sub"}, {ID: "late", Parent: "s"}} {
		_, err = f.store.Append(f.Context(), s, Chain(s.ID, Messages("quokkapass")...))
		f.is(err, transcript.ErrPurged)
		f.lacksErased(s.ID)
	}
	added, err := f.store.Import(f.Context(), "", []store.Log{
		{Session: transcript.Session{ID: "s"}, Entries: entries},
		{Session: transcript.Session{ID: "new"}, Entries: Chain("new", Messages("hello")...)}}, nil)
	f.ok(err)
	f.equal("imported", added, []int{0, 1})
	f.reads(sub[0].Events[0].Ref, transcript.ErrPurged)
}

func erasedTextLeavesTheIndex(f fixture) {
	f.say("s", "a prompt too", "a title too")
	f.append("", "other", Chain("other", transcript.Event{Kind: transcript.Other, Text: "a title too"}))
	f.ok(f.store.AddRequest(f.Context(), "", "other", transcript.Request{Prompt: "a prompt too"}))
	_, err := f.store.PurgeSession(f.Context(), "", "s")
	f.ok(err)
	f.isSound()
	f.say("again", "a prompt too")
	f.finds(everything, store.Query{Text: "prompt"}, "a prompt too")
}

func collectTakesWhatIsDue(f fixture) {
	refs := map[string]transcript.Ref{}
	for id, idle := range map[string]time.Duration{"idle": 49 * time.Hour, "busy": 47 * time.Hour, "timed": 0} {
		entries := Chain(id, Messages(id, "shared")...)
		_, err := f.store.Append(f.Context(), transcript.Session{ID: id, Updated: noon.Add(-idle)}, entries)
		f.ok(err)
		refs[id] = entries[0].Events[0].Ref
	}
	f.ok(f.store.Expire(f.Context(), "", "timed", noon))
	for _, c := range []struct {
		idle time.Duration
		id   string
	}{{0, "timed"}, {48 * time.Hour, "idle"}} {
		erased, err := f.store.Collect(f.Context(), store.Retention{Now: noon, Idle: c.idle})
		f.ok(err)
		f.equal("collected", erased, store.Erased{Sessions: []store.SessionName{{ID: c.id}}, Events: 2, Bytes: int64(len(c.id))})
		f.reads(refs[c.id], transcript.ErrExpired)
	}
	f.reads(refs["busy"], nil)
	f.finds(everything, store.Query{Text: "shared"}, "shared")
}
