package web

import (
	"fmt"

	"github.com/unelide/unelide/internal/report/doctor"
)

// breakdown is the doctor's account of the live view, as bars.
type breakdown struct {
	doctor.History
	Bars []bar
}

type bar struct {
	doctor.Part
	Share      float64
	From, Span string // in the bar that stacks them all
	Width      string // against the largest part
}

func breakdownOf(r *timeline) breakdown {
	b := breakdown{History: doctor.Session(r.stored, r.settings.Spill)}
	largest, before := 0, 0
	for _, part := range b.Breakdown {
		largest = max(largest, part.Tokens)
	}
	length := func(part, whole int) string { return fmt.Sprintf("%.2f%%", 100*share(part, whole)) }
	for _, part := range b.Breakdown {
		b.Bars = append(b.Bars, bar{
			Part: part, Share: share(part.Tokens, b.Tokens),
			From: length(before, b.Tokens), Span: length(part.Tokens, b.Tokens), Width: length(part.Tokens, largest),
		})
		before += part.Tokens
	}
	return b
}
