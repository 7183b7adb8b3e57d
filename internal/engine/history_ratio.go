package engine

import (
	"cmp"

	"github.com/unelide/unelide/internal/transcript"
)

// weighHistory corrects a row's estimate of the full history, which the savings
// scale by the provider's count of the view. After a fold the view is largely
// our own text, whose estimate errs differently from the conversation's. So the
// history keeps the ratio at which the provider last counted it whole.
func weighHistory(row *transcript.Request, terms *transcript.Terms, before *past) {
	if before.last.Model == row.Model {
		terms.HistoryRatio = before.lastTerms.HistoryRatio
	}
	if terms.Shadow || row.Usage.Prompt() == 0 || row.ViewTokens == 0 {
		return
	}
	ratio := float64(row.Usage.Prompt()) * cmp.Or(terms.Correction, 1) / float64(row.ViewTokens)
	switch {
	case row.Window == 1 && row.ViewTokens >= terms.Budget/4: // a smaller one is mostly prompt
		terms.HistoryRatio = ratio
	case row.Window > 1 && terms.HistoryRatio > 0 && row.FullTokens > row.ViewTokens:
		scale := terms.HistoryRatio / ratio
		row.FullTokens, terms.News.Tokens = int(scale*float64(row.FullTokens)), int(scale*float64(terms.News.Tokens))
	}
}
