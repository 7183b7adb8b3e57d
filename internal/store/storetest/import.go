package storetest

import (
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

func importIsAllOrNothing(f fixture) {
	log := func(id string, entries []*transcript.Entry) store.Log {
		return store.Log{Session: transcript.Session{ID: id}, Entries: entries}
	}
	units := func(owner string) []store.Unit {
		units, err := f.store.Units(f.Context(), owner)
		f.ok(err)
		return units
	}
	a, b := Chain("a", Messages("one", "two")...), Chain("b", Messages("one")...)
	want := []store.Unit{{
		Path: "/a.jsonl", Agent: "pi", Stamp: store.Stamp{Size: 1, Modified: 2, Changed: 3, Inode: -4}, Digest: []byte{5}, Settled: true,
	}}
	if _, err := f.store.Import(f.Context(), "me", []store.Log{log("a", a), log("b", a)}, want); err == nil {
		f.Error("one entry was stored in two sessions")
	}
	f.equal("entries and units after a failure", len(f.entries("me", "a"))+len(units("me")), 0)

	added, err := f.store.Import(f.Context(), "me", []store.Log{log("a", a[:1]), log("b", b), log("a", a)}, want)
	f.ok(err)
	f.equal("added", added, []int{1, 1, 1})
	f.equal("units", units("me"), want)
	f.equal("another owner's units", len(units("")), 0)
}

func copiesOfACallAreOneMatch(f fixture) {
	call := func(id, text string) transcript.Event {
		return transcript.Event{Kind: transcript.Call, CallID: id, Text: text}
	}
	f.append("", "s", Chain("s", call("a", "copied 1"), call("b", "reused 1"), call("b", "reused 2"), call("", "nameless 1")))
	f.append("", "s", Chain("s", call("a", "copied 2"), call("b", "reused 3"), call("", "nameless 2")))
	f.append("", "other", Chain("other", call("a", "copied 3")))
	for word, want := range map[string]int{"copied": 2, "reused": 3, "nameless": 2} {
		_, m := f.search(everything, store.Query{Text: word})
		f.equal("matches for "+word, m.Total, want)
	}
}
