package storetest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

const odd = "nul \x00, not UTF-8 \xff\xc3, 'quotes'"

var noon = time.Date(2026, 3, 1, 12, 0, 0, 123456789, time.UTC)

func entriesRoundTrip(f fixture) {
	raw := []byte(`{"message":{"content":"a line of output\nand another"},"copy":"a line of output\nand another"}` + odd)
	full := &transcript.Entry{
		Role: transcript.User, Raw: raw, Wire: raw[11:55], API: "anthropic", Digest: [32]byte{1, 31: 2},
		Reply: odd, Folder: odd, Time: noon, Compacts: true, Kept: 3, Pinned: true,
		Events: []transcript.Event{
			{Kind: transcript.Message, Origin: transcript.Injected, Text: odd},
			{Kind: transcript.Thinking},
			{
				Kind: transcript.Result, Text: "a line of output\nand another", Tool: odd, CallID: odd, Call: transcript.ID{9},
				Outcome: transcript.Exited(-2), Images: 1, Documents: 4, OpaqueTokens: 2, DisplayChars: 3, Handle: odd,
			},
		},
	}
	bare := &transcript.Entry{Events: make([]transcript.Event, 1), Wire: []byte("apart"), Time: noon.AddDate(5000, 0, 0)}
	full.Seal(odd, transcript.ID{})
	bare.Seal(odd, full.ID)
	want := []*transcript.Entry{full, bare}
	f.append(odd, odd, want)
	f.equal("entries", f.entries(odd, odd), want)

	found, err := f.store.Event(f.Context(), store.Scope{Owner: odd, Sessions: []string{odd}}, full.Events[2].Ref)
	f.ok(err)
	f.equal("event", found, store.Found{Event: full.Events[2], Session: odd, Entry: full.ID, Role: transcript.Tool, Time: noon})
}

func randomBytesRoundTrip(f fixture) {
	pieces := []string{"word ", "\n", `"`, `\`, "\x00", "\xff", "<", "日本", "\u2028", "😀", strings.Repeat("long ", 40)}
	random := rand.New(rand.NewPCG(1, 2))
	texts := make([]string, 1200)
	for i := range texts {
		for range random.IntN(30) {
			texts[i] += pieces[random.IntN(len(pieces))]
		}
	}
	want := Chain("s", Messages(texts...)...)
	for i := 0; i < len(want); i += 2 {
		want[i].Raw, _ = json.Marshal(texts[i])
	}
	f.append("", "s", want)
	n := 0
	for e, err := range f.store.Entries(f.Context(), "", "s") {
		f.ok(err)
		f.equal(fmt.Sprint("entry ", n), e, want[n])
		_, err = f.store.Event(f.Context(), everything, e.Events[0].Ref) // The store is usable inside the loop.
		f.ok(err)
		n++
	}
	f.equal("entries read", n, len(want))
}

func appendSkipsWhatItHas(f fixture) {
	events := append(Messages("yes", "yes"), transcript.Event{Kind: transcript.Call}, transcript.Event{Kind: transcript.Other})
	entries := Chain("s", events...)
	f.equal("added at first", f.append("", "s", []*transcript.Entry{entries[0], entries[0]}), 1)
	f.equal("added as it grows", f.append("", "s", entries), 3)
	f.equal("added again", f.append("", "s", entries), 0)
	f.equal("added by a branch", f.append("", "s", Chain("s", Messages("yes", "no")...)), 1)
	info, err := f.store.Session(f.Context(), "", "s")
	f.ok(err)
	f.equal("events and calls", []int{info.Events, info.ToolCalls}, []int{4, 1})
}

func appendIsAllOrNothing(f fixture) {
	taken := f.say("first", "taken")
	session, entries := transcript.Session{ID: "second"}, Chain("second", Messages("fresh")...)
	if _, err := f.store.Append(f.Context(), session, append(entries, taken...)); err == nil {
		f.Error("stored an entry of another session")
	}
	cancelled, cancel := context.WithCancel(f.Context())
	cancel()
	_, err := f.store.Append(cancelled, session, entries)
	f.is(err, context.Canceled)
	_, err = f.store.Session(f.Context(), "", "second")
	f.is(err, transcript.ErrNotFound)
	f.finds(everything, store.Query{Text: "fresh"})
	f.equal("added afterwards", f.append("", "second", entries), 1)
}

func (f fixture) is(got, want error) {
	f.Helper()
	if !errors.Is(got, want) {
		f.Errorf("got error %v, want %v", got, want)
	}
}

func collidingRefsGrow(f fixture) {
	colliding := func() []*transcript.Entry {
		entries := Chain("s", Messages("a", "b", "c")...)
		for i, e := range entries {
			e.ID = transcript.ID{1, 15: byte(i)}
			e.Events[0].ID, e.Events[0].Ref = e.ID, e.ID.Ref(0)
		}
		return entries
	}
	for range 2 {
		entries := colliding()
		f.append("", "s", entries)
		for i, e := range entries {
			f.equal("ref", e.Events[0].Ref, e.ID.Ref(i))
			found, err := f.store.Event(f.Context(), everything, e.Events[0].Ref)
			f.ok(err)
			f.equal("event", found.Event, e.Events[0])
		}
	}
	theirs := colliding()[2:]
	f.append("other", "s", theirs)
	f.equal("another owner's ref", theirs[0].Events[0].Ref, theirs[0].ID.Ref(0))
}

func sessionKeepsFieldsLeftEmpty(f fixture) {
	want := transcript.Session{
		Owner: "o", ID: "s", Parent: "p", Agent: "a", Model: "m", Repo: "r", Branch: "b", Revision: "v", Folder: odd,
		Started: noon, Updated: noon.Add(time.Hour), Leaf: transcript.ID{7},
		Source: transcript.Source{Path: odd, Format: "f", Offset: 1 << 40, Digest: []byte{0, 1}},
	}
	older := transcript.Session{Owner: "o", ID: "older", Updated: noon}
	for _, s := range []transcript.Session{want, older, {Owner: "o", ID: "s", Model: "next"}} {
		_, err := f.store.Append(f.Context(), s, nil)
		f.ok(err)
	}
	want.Model = "next"
	got, err := f.store.Sessions(f.Context(), "o")
	f.ok(err)
	f.equal("sessions", got, []store.SessionInfo{{Session: want}, {Session: older}})
}

// race runs do in several goroutines, and adds up what they return.
func (f fixture) race(do func(writer int) (int, error)) int {
	var writers sync.WaitGroup
	var sum atomic.Int64
	for writer := range 6 {
		writers.Go(func() {
			n, err := do(writer)
			f.is(err, nil)
			sum.Add(int64(n))
		})
	}
	writers.Wait()
	return int(sum.Load())
}

func oneRecordWinsARace(f fixture) {
	anchor := f.say("s", "hello")[0].ID
	var want []transcript.Record
	winners := f.race(func(writer int) (int, error) {
		fold := &transcript.Fold{Window: 2, First: anchor, Last: anchor, Pins: []transcript.ID{anchor}, Turns: writer, Mode: "index"}
		records := []transcript.Record{
			{Anchor: anchor, Kind: transcript.SpillRecord, Key: fmt.Sprint(odd, writer), Detail: transcript.Detail{Target: anchor}},
			{Anchor: anchor, Kind: transcript.FoldRecord, Text: strings.Repeat(odd, 9), Detail: transcript.Detail{Fold: fold}},
		}
		won, err := f.store.AddRecords(f.Context(), "", "s", records)
		if !won {
			return 0, err
		}
		want = records
		return 1, err
	})
	f.equal("winners", winners, 1)
	got, err := f.store.Records(f.Context(), "", "s")
	f.ok(err)
	for i := range got {
		f.equal("time is unset", got[i].Time.IsZero(), false)
		got[i].Time = time.Time{}
	}
	f.equal("records", got, want)
	info, err := f.store.Session(f.Context(), "", "s")
	f.ok(err)
	f.equal("folds", info.Folds, 1)
	_, err = f.store.AddRecords(f.Context(), "other", "s", want)
	f.is(err, transcript.ErrNotFound)
}

func requestsRoundTrip(f fixture) {
	request := transcript.Request{
		Leaf: f.say("s", "hello")[0].ID, Window: 2, API: "chat", Model: "m", Prompt: "be brief " + odd, Tools: "[]", Settings: "{}",
		FullTokens: 9, ViewTokens: 8, Usage: transcript.Usage{Input: 7, CacheRead: 3, CacheWrite: 2, Output: 1}, Time: noon,
	}
	want := []transcript.Request{request, {}, request}
	for _, r := range want {
		f.ok(f.store.AddRequest(f.Context(), "", "s", r))
	}
	got, err := f.store.Requests(f.Context(), "", "s")
	f.ok(err)
	f.equal("requests", got, want)

	f.finds(everything, store.Query{Text: "brief"})
	f.say("quoting", request.Prompt)
	f.finds(everything, store.Query{Text: "brief"}, request.Prompt)
}

func concurrentAppendsAddOnce(f fixture) {
	added := f.race(func(writer int) (int, error) {
		return f.store.Append(f.Context(), transcript.Session{ID: "s"}, Chain("s", Messages("one", "two", fmt.Sprint(writer))...))
	})
	f.equal("added", added, 8)
	f.equal("stored", len(f.entries("", "s")), 8)
}

func scopeIsNeverWidened(f fixture) {
	ref := f.say("a", "needle a")[0].Events[0].Ref
	f.say("b", "needle b")
	f.append("other", "c", Chain("c", Messages("needle c")...))
	needle := store.Query{Text: "needle"}
	f.finds(store.Scope{Sessions: []string{"a"}}, needle, "needle a")
	for scope, want := range map[*store.Scope][]string{
		{}:                             nil,
		{Sessions: []string{"b"}}:      {"needle b"},
		{Sessions: []string{"", "c"}}:  nil,
		{Owner: "other", All: true}:    {"needle c"},
		{Owner: "stranger", All: true}: nil,
		{Owner: "other", Sessions: []string{"a"}}: nil,
	} {
		f.finds(*scope, needle, want...)
		_, err := f.store.Event(f.Context(), *scope, ref)
		f.is(err, transcript.ErrNotFound)
	}
	f.equal("another owner's entries", len(f.entries("other", "a")), 0)
}

func expiredRefsSaySo(f fixture) {
	ref := f.say("s", "needle")[0].Events[0].Ref
	for _, c := range []struct {
		years int
		err   error
		texts []string
	}{{1, nil, []string{"needle"}}, {-1, transcript.ErrExpired, nil}, {900, nil, []string{"needle"}}, {-900, transcript.ErrExpired, nil}} {
		f.ok(f.store.Expire(f.Context(), "", "s", time.Now().AddDate(c.years, 0, 0)))
		_, err := f.store.Event(f.Context(), everything, ref)
		f.is(err, c.err)
		f.finds(everything, store.Query{Text: "needle"}, c.texts...)
		f.finds(store.Scope{Sessions: []string{"s"}}, store.Query{Text: "needle"}, c.texts...)
	}
	_, err := f.store.Event(f.Context(), store.Scope{}, ref)
	f.is(err, transcript.ErrNotFound)
	f.is(f.store.Expire(f.Context(), "", "missing", noon), transcript.ErrNotFound)
}

func pathIsOneBranch(f fixture) {
	texts := make([]string, 600) // more than one batch
	for i := range texts {
		texts[i] = fmt.Sprint("line ", i)
	}
	f.say("s", texts[:3]...)
	other := f.say("s", texts[0], "another way")
	long := f.say("s", texts...)
	f.say("s", "a new root")
	log := f.entries("", "s")
	for _, leaf := range []transcript.ID{other[1].ID, long[599].ID, long[1].ID, {}, f.say("t", "elsewhere")[0].ID} {
		path, err := f.store.Path(f.Context(), "", "s", leaf)
		f.ok(err)
		f.equal("path", path, transcript.PathTo(log, leaf))
	}
	path, err := f.store.Path(f.Context(), "other", "s", long[1].ID)
	f.ok(err)
	f.equal("entries for another owner", len(path), 0)
}
