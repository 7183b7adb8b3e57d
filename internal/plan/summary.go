package plan

import (
	"github.com/unelide/unelide/internal/plan/index"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	summaryShare       = 0.5 // of the index
	mostSummaryTokens  = 2_000
	leastSummaryTokens = 16 // with less room, a later fold sums up these turns
)

// SummaryNeed says what a fold in Summary mode wants summed up. The planner
// calls no model: its caller does, and plans again with Call.Summary set.
type SummaryNeed struct {
	Previous string
	Entries  []*transcript.Entry // folded since Previous was written
	Tokens   int                 // the most that the summary may take
}

// Summarized answers a SummaryNeed. Text is empty if no summary could be had.
type Summarized struct {
	Last transcript.ID // of the need's entries
	Text string
}

// carrySummary hands the rolling summary on to a new fold in any mode, so that
// a return to Summary mode need not start again.
func (d *draft) carrySummary(fold *transcript.Fold) {
	if d.fold == nil {
		return
	}
	last := d.fold.Detail.Fold
	if _, ok := d.path.Position(last.Summarized); ok {
		fold.Summary, fold.Summarized = last.Summary, last.Summarized
	}
}

// summary gives the summary to show, or notes the need for one and gives "".
func (f *Folding) summary(indexTokens int) string {
	d, s, fold := f.draft, f.shape, f.detail
	if d.Mode != Summary {
		return ""
	}
	from := s.head
	if at, ok := d.path.Position(fold.Summarized); ok {
		from = at + 1
	}
	tokens := min(share(indexTokens-d.path.Count(index.SummaryFrame()), summaryShare), mostSummaryTokens)
	switch got := d.Summary; {
	case from >= s.cut || tokens < leastSummaryTokens:
	case got == nil || got.Last != fold.Last:
		d.need = &SummaryNeed{fold.Summary, d.path.entries[from:s.cut], tokens}
	case got.Text != "":
		fold.Summary, fold.Summarized = got.Text, fold.Last
	}
	if fold.Summarized != fold.Last {
		return "" // an older one would pass for the whole story
	}
	return fold.Summary
}
