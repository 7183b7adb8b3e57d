package storetest

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

// purged says which entries have lost an event, with an x for each.
func purged(entries []*transcript.Entry) string {
	marks := []byte(strings.Repeat("-", len(entries)))
	for i, e := range entries {
		if e.HasPurged() {
			marks[i] = 'x'
		}
	}
	return string(marks)
}

// screenshots is an opening and then results that differ only in their pictures.
func screenshots(session, opening, caption string, count int) []*transcript.Entry {
	entries := Chain(session, Messages(opening)...)
	for n := range count {
		raw := fmt.Appendf(nil, `{"text":%q,"picture":"pixels%d"}`, caption, n)
		e := &transcript.Entry{Role: transcript.User, Raw: raw, Digest: sha256.Sum256(raw),
			Events: []transcript.Event{{Kind: transcript.Result, Text: caption, Images: 1, CallID: "call_0"}}}
		e.Seal(session, entries[n].ID)
		entries = append(entries, e)
	}
	return entries
}

func purgeTellsPicturesApart(f fixture) {
	for session, caption := range map[string]string{"short": "Screenshot taken", "long": "Took a screenshot of the current page"} {
		five := screenshots(session, "look", caption, 5)
		f.append("", session, five)
		_, err := f.store.PurgeEvent(f.Context(), "", five[2].Events[0].Ref)
		f.ok(err)
		f.append("", session, screenshots(session, "look", caption, 6))
		stored := f.entries("", session)
		f.equal(caption, purged(stored), "--x----")
		for n, e := range stored[1:] {
			f.equal(fmt.Sprint("picture ", n, " is kept"), strings.Contains(string(e.Raw), "pixels"), n != 1)
		}
		branch := screenshots(session, "look again", caption, 3)
		f.append("", session, branch)
		f.equal(caption+", on a new branch", purged(branch), "--x-")
	}
}

// pasted is an opening and then messages that each have the caption and a picture of their own.
func pasted(session, opening, caption string, count int) []*transcript.Entry {
	entries := screenshots(session, opening, caption, count)
	for n, e := range entries[1:] {
		e.Events = []transcript.Event{{Kind: transcript.Message, Text: caption}, {Kind: transcript.Message, Images: 1}}
		e.Seal(session, entries[n].ID)
	}
	return entries
}

func purgeTellsCaptionsApart(f fixture) {
	const long = "This is how the page looks now"
	for session, c := range map[string]struct {
		caption string
		purge   []int // the events of the second message, in order
	}{"short": {"Look", []int{0}}, "long": {long, []int{0}}, "picture first": {long, []int{1, 0}}} {
		three := pasted(session, "look", c.caption, 3)
		f.append("", session, three)
		fork := transcript.Session{ID: session + " fork", Parent: session}
		_, err := f.store.Append(f.Context(), fork, pasted(fork.ID, "look", c.caption, 1))
		f.ok(err)
		for _, i := range c.purge {
			_, err := f.store.PurgeEvent(f.Context(), "", three[2].Events[i].Ref)
			f.ok(err)
		}
		f.append("", session, pasted(session, "look", c.caption, 4))
		stored := f.entries("", session)
		f.equal(session, purged(stored), "--x--")
		f.equal(fork.ID, purged(f.entries("", fork.ID)), "--")
		f.reads(three[2].Events[1].Ref, transcript.ErrPurged)
		for n, e := range stored[1:] {
			f.equal(fmt.Sprint(session, ": picture ", n, " is kept"), strings.Contains(string(e.Raw), "pixels"), n != 1)
		}
		branch := pasted(session, "look again", c.caption, 3)
		f.append("", session, branch)
		f.equal(session+", on a new branch", purged(branch), "--x-")
		f.equal(session+", its caption there", branch[2].Events[0].Purged, true)
	}
}

func purgeTakesOneShortText(f fixture) {
	entries := f.say("s", "start", "Your PIN?", "4711", "Which port?", "4711")
	f.say("s", "another start", "Your PIN?", "4711")
	erased, err := f.store.PurgeEvent(f.Context(), "", entries[2].Events[0].Ref)
	f.ok(err)
	f.equal("it and its copy", purged(f.entries("", "s")), "--x----x")
	f.equal("what remains", erased.Remains, []string{"s"})
	f.equal("on a new branch", purged(f.say("s", "a third start", "Your PIN?", "4711", "Which port?", "4711")), "--x--")
	f.say("s", "a fourth start", "Your PIN?")
	f.equal("after a stored message", purged(f.say("s", "a fourth start", "Your PIN?", "4711")), "--x")
	f.equal("said again later", purged(f.say("s", "start", "Your PIN?", "4711", "Your PIN?", "4711")[3:]), "--")

	entries = f.say("loop", "Go on?", "ok", "Go on?", "ok", "Go on?", "ok")
	_, err = f.store.PurgeEvent(f.Context(), "", entries[3].Events[0].Ref)
	f.ok(err)
	f.say("loop", "Go on?", "ok", "Go on?", "ok", "Go on?", "ok", "Go on?", "ok")
	f.equal("one of many", purged(f.entries("", "loop")), "---x----")
}

func purgeTakesRelativesQuotes(f fixture) {
	var ref transcript.Ref
	for _, s := range []struct{ id, parent, text string }{
		{"main", "", "it reported: " + private}, {"sub", "main", private}, {"deep", "sub", "use this: " + private},
		{"sibling", "main", private + ", they say"}, {"stranger", "", "so " + private},
	} {
		entries := Chain(s.id, Messages("hello", s.text)...)
		_, err := f.store.Append(f.Context(), transcript.Session{ID: s.id, Parent: s.parent}, entries)
		f.ok(err)
		if s.id == "sub" {
			ref = entries[1].Events[0].Ref
		}
	}
	would, err := f.store.PreviewEvent(f.Context(), "", ref)
	f.ok(err)
	f.reads(ref, nil)
	erased, err := f.store.PurgeEvent(f.Context(), "", ref)
	f.ok(err)
	erased.Bytes = 0
	f.equal("the preview", would, erased)
	f.equal("events and what remains", []any{len(erased.Singles), erased.Remains}, []any{4, []string{"stranger"}})
	for _, session := range []string{"main", "sub", "deep", "sibling"} {
		f.equal(session, purged(f.entries("", session)), "-x")
		f.lacksErased(session)
	}
}

// The first release buried any text, however short, by the text alone.
func firstTombstonesStillHold(f fixture) {
	key := []byte("sixteen byte key")
	bury := func(parts ...string) store.Tombstone {
		mac := hmac.New(sha256.New, key)
		for _, part := range parts {
			mac.Write(append([]byte{byte(len(part))}, part...))
		}
		return store.Tombstone{Digest: mac.Sum(slices.Clip(key))}
	}
	sum := sha256.Sum256([]byte("Screenshot taken"))
	f.ok(f.store.AddTombstones(f.Context(), "", []store.Tombstone{bury("s", "events", ""), bury("s", "text", string(sum[:]))}))
	entries := screenshots("s", "look", "Screenshot taken", 1)
	f.append("", "s", entries)
	f.equal("the picture", purged(entries), "-x")
	f.equal("the text", purged(f.say("s", "hello", "Screenshot taken")), "-x")
}

func olderRecordsGetThePresentRules(f fixture) {
	const value = "9f2c41d7" + "b8e3a6059c1d" + "7e4f2a8b3c6d"
	entries := f.say("s", "API_KEY_MAPS="+value, "thanks")
	// A record that has its time is a copy, which says no more of its rules than an old one.
	f.record(transcript.Record{Anchor: entries[1].ID, Kind: transcript.FoldRecord, Text: "names: " + value + ", main.go", Time: noon,
		Detail: transcript.Detail{Fold: &transcript.Fold{Window: 2, Summary: "the key is " + value}}})
	f.record(transcript.Record{Anchor: entries[1].ID, Kind: transcript.SpillRecord, Text: "as it was sent: PASSWORD=example1"})
	changes, err := f.store.Changes(f.Context(), "", "s", store.Cursor{})
	f.ok(err)
	old, current := &changes.Records[0], &changes.Records[1]
	_, err = f.store.Fill(f.Context(), "", "s", 0, []*transcript.Record{old, current})
	f.ok(err)
	f.equal("texts", []string{old.Text, old.Detail.Fold.Summary, current.Text},
		[]string{"names: [redacted:secret], main.go", "the key is [redacted:secret]", "as it was sent: PASSWORD=example1"})
}
