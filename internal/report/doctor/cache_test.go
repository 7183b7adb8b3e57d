package doctor

import (
	"testing"
	"time"

	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/transcript"
)

func TestABreakNamesItsCause(t *testing.T) {
	trunk := chain(transcript.ID{}, transcript.Event{Text: "a"}, transcript.Event{Text: "b"}, transcript.Event{Text: "c"})
	fork := chain(trunk[0].ID, transcript.Event{Text: "d"}, transcript.Event{Text: "e"})
	restart := chain(transcript.ID{}, transcript.Event{Text: "so far", Origin: transcript.Summary})
	type row = transcript.Request
	for _, c := range []struct {
		want   Cause
		code   string
		change func(*row)
	}{
		{ModelChanged, "cache-model", func(r *row) { r.Model = "other" }},
		{ToolsChanged, "cache-tools", func(r *row) { r.Tools = "[]" }},
		{PromptChanged, "cache-prompt", func(r *row) { r.Prompt = "It is noon." }},
		{Rewound, "cache-rewind", func(r *row) { r.Leaf = fork[1].ID }},
		{Compacted, "client-compacting", func(r *row) { r.Leaf = restart[0].ID }},
		{Folded, "", func(r *row) { r.Window++ }},
		{Idle, "cache-idle", func(r *row) { r.Time = r.Time.Add(cost.CacheLifetime + 1) }},
		{Unexplained, "cache-unexplained", func(r *row) { r.Time = r.Time.Add(cost.CacheLifetime) }},
		{"", "", func(r *row) { r.Time, r.Usage.CacheRead = r.Time.Add(time.Hour), 9000 }}, // a longer-lived cache held
		{"", "", func(r *row) { r.Usage = transcript.Usage{} }},
	} {
		first := row{API: "anthropic", Leaf: trunk[1].ID, Window: 1, Usage: transcript.Usage{Input: 10_000, CacheWrite: 10_000}}
		second := first
		second.Leaf, second.Usage = trunk[2].ID, transcript.Usage{Input: 11_000, CacheRead: 1000}
		c.change(&second)
		stored := &replay.Session{Entries: append(append(trunk[:3:3], fork...), restart...), Requests: []row{first, second}}
		stored.Info.Leaf = second.Leaf
		h := Session(stored, plan.Spill{})
		got := h.Cache.Breaks
		if c.want == "" && len(got) > 0 || c.want != "" && (len(got) != 1 || got[0].Cause != c.want || got[0].Tokens != 9000 || got[0].Request != 2) {
			t.Errorf("got %+v, want 9000 tokens lost to %q", got, c.want)
		}
		if c.code == "" && len(h.Findings) > 0 || c.code != "" && !has(h.Findings, c.code) {
			t.Errorf("%s: got %v, want the finding %q", c.want, h.Findings, c.code)
		}
	}
}

func TestASummaryFromBeforeTheProxyIsNotCompactingBehindIt(t *testing.T) {
	path := chain(transcript.ID{}, transcript.Event{Text: "so far", Origin: transcript.Summary}, transcript.Event{Text: "go on"})
	if got := newTree(path).compactions([]transcript.Request{{Leaf: path[0].ID}, {Leaf: path[1].ID}}); got != 0 {
		t.Errorf("got %d compactions, want 0", got)
	}
}
