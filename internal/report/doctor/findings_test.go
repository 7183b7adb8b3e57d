package doctor

import (
	"slices"
	"testing"

	"github.com/unelide/unelide/internal/transcript"
)

func TestALargePartIsAFindingFrom20000Tokens(t *testing.T) {
	for code, kind := range map[string]Kind{"large-tools": Tools, "large-prompt": Prompt, "dominant-tool": Results} {
		for tokens, want := range map[int]bool{19_999: false, 20_000: true} {
			h := History{Tokens: 30_000, Breakdown: []Part{{Kind: kind, Tokens: tokens}}}
			if got := has(h.sizeFindings(), code); got != want {
				t.Errorf("%s at %d tokens: got %v, want %v", code, tokens, got, want)
			}
		}
	}
}

func TestRequestsThatWentAmissAreFindings(t *testing.T) {
	cached := transcript.Usage{Input: 5000, CacheRead: 5000}
	for code, c := range map[string]struct {
		row   transcript.Request
		folds int
	}{
		"":               {transcript.Request{Usage: cached, Settings: `{"budget":9}`, ViewTokens: 9}, 4},
		"over-budget":    {transcript.Request{Usage: cached, Settings: `{"budget":9}`, ViewTokens: 10}, 0},
		"shadow":         {transcript.Request{Usage: cached, Settings: `{"shadow":true}`}, 0},
		"fallbacks":      {transcript.Request{Usage: cached, Settings: `{"fallback":true}`}, 0},
		"frequent-folds": {transcript.Request{Usage: cached}, 5},
		"no-cache":       {transcript.Request{Usage: transcript.Usage{Input: 5000}}, 0},
	} {
		rows := slices.Repeat([]transcript.Request{c.row}, 10)
		got := History{Folds: make([]Fold, c.folds), Cache: newCache(rows, tree{})}.proxyFindings(rows)
		if code == "" && len(got) > 0 || code != "" && (len(got) != 1 || !has(got, code)) {
			t.Errorf("got %v, want only %q", got, code)
		}
	}
}
