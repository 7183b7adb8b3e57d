package storetest

import (
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

func searchNarrowsByTimeAndRef(f fixture) {
	day := func(n int) time.Time { return time.Date(2026, 3, n, 0, 0, 0, 0, time.UTC) }
	entries := Chain("s", Messages("needle first", "needle second", "needle first")...)
	for i, e := range entries {
		e.Time = day(i + 1)
	}
	f.append("", "s", entries)
	f.say("undated", "needle undated")

	f.finds(everything, store.Query{Text: "needle", Since: day(2), Until: day(3), Limit: 1}, "needle second")
	f.finds(everything, store.Query{Text: "needle", Since: day(3), Until: day(1).AddDate(900, 0, 0)}, "needle first")
	if m := f.finds(everything, store.Query{Text: "needle", Until: day(2)}, "needle first"); len(m.Found) > 0 {
		f.equal("the copy that is in range", m.Found[0].Entry, entries[0].ID)
	}
	f.finds(everything, store.Query{Text: "needle", Refs: []transcript.Ref{entries[1].Events[0].Ref, "r-missing0"}}, "needle second")
	f.finds(everything, store.Query{Text: "needle", Refs: []transcript.Ref{}})
}

func skimReadsOnlyWhatIsPicked(f fixture) {
	entries := Chain("s",
		transcript.Event{Kind: transcript.Message, Origin: transcript.Injected, Text: "notice"},
		transcript.Event{Kind: transcript.Message, Origin: transcript.Typed, Text: "first"},
		transcript.Event{Kind: transcript.Other},
		transcript.Event{Kind: transcript.Message, Origin: transcript.Typed, Text: "second"},
		transcript.Event{Kind: transcript.Message, Origin: transcript.Typed, Text: "third"})
	f.append("", "s", entries)
	skim := func(owner string, pick store.Pick) (texts []string) {
		f.ok(f.store.Skim(f.Context(), owner, "s", pick, func(ev transcript.Event) bool {
			texts = append(texts, ev.Text)
			return len(texts) < 2
		}))
		return texts
	}
	f.equal("requests", skim("", store.Pick{Kind: transcript.Message, Origin: transcript.Typed}), []string{"first", "second"})
	f.equal("without text", skim("", store.Pick{Kind: transcript.Message, WithoutText: true}), []string{"", ""})
	f.equal("another owner's", skim("other", store.Pick{Kind: transcript.Message}), []string(nil))

	bookkeeping := func(maxBytes int) (kept []string) {
		f.ok(f.store.Bookkeeping(f.Context(), "", "s", maxBytes, func(raw []byte) bool {
			kept = append(kept, string(raw))
			return true
		}))
		return kept
	}
	f.equal("bookkeeping", bookkeeping(500), []string{string(entries[2].Raw)})
	f.equal("bookkeeping over the size", bookkeeping(1), []string(nil))
}
