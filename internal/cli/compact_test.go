package cli

import (
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/transcript"
)

func TestCompactCountsNoTrimAsASpill(t *testing.T) {
	swaps := []transcript.Swap{{Text: "[omitted: r-aaaaaaaa]\nPlan mode is active."}, {Text: "[spilled: 90,000 characters at r-bbbbbbbb]"}}
	var notes strings.Builder
	a := &app{stderr: &notes}
	a.reportSaving(&source.Transcript{}, &engine.Compacted{Plan: plan.Plan{View: transcript.View{{Swaps: swaps}}, FullTokens: 1}}, 1000)
	if !strings.Contains(notes.String(), " 1 result spilled") {
		t.Errorf("got %q, want one spill", &notes)
	}
}
