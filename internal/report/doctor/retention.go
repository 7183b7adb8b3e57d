package doctor

import (
	"slices"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	imageChars    = 6_400
	envelopeChars = 500 // what a client may wrap around a result that it has cut
	resultsListed = 5
)

// Retention counts the tool results in the live history, in characters.
// docs/doctor.md defines each field.
type Retention struct {
	Count              int  `json:"toolResultCount"`
	TotalChars         int  `json:"totalChars"`
	LargestChars       int  `json:"largestResultChars"`
	Oversized          int  `json:"oversizedResultCount"`
	ThresholdChars     int  `json:"oversizedThresholdChars"` // zero if the global budget is off
	LargeDisplays      int  `json:"largeOutputsInUIHistory"`
	InCompressionInput bool `json:"presentInCompressionInput"`
}

// Result is the size of one tool result, as the view shows it.
type Result struct {
	Ref       transcript.Ref `json:"ref"`
	Tool      string         `json:"tool"`
	Chars     int            `json:"chars"`
	Images    int            `json:"images,omitempty"`
	Spilled   bool           `json:"spilled,omitempty"`   // this is the size of our preview
	Truncated bool           `json:"truncated,omitempty"` // by the client
	Oversized bool           `json:"oversized,omitempty"`

	largeDisplay bool
}

func measure(view transcript.View, spill plan.Spill) []Result {
	results := []Result{}
	for _, it := range view {
		for i := 0; it.Entry != nil && i < len(it.Entry.Events); i++ {
			ev := &it.Entry.Events[i]
			if ev.Kind != transcript.Result {
				continue
			}
			text, swapped := it.Text(i)
			r := Result{Ref: ev.Ref, Tool: label(ev.Tool), Spilled: plan.IsPreview(text)}
			if !swapped {
				r.Images = ev.Images
			}
			r.Chars, r.Truncated = textutil.Chars(text)+r.Images*imageChars, !r.Spilled && clients.Cut(text)
			// Subtracting, so that no budget is large enough to overflow.
			if budget := spill.Limit(ev.Tool, 1); budget != plan.Off {
				r.Oversized = !swapped && !r.Spilled && !r.Truncated && r.Chars-budget > budget && r.Chars-2*budget > envelopeChars
				r.largeDisplay = ev.DisplayChars-budget > budget
			}
			results = append(results, r)
		}
	}
	return results
}

func retention(results []Result, spill plan.Spill) Retention {
	sum := Retention{Count: len(results), ThresholdChars: max(0, plan.Spill{Chars: spill.Chars}.Limit("", 1))}
	for _, r := range results {
		sum.TotalChars += r.Chars
		sum.LargestChars = max(sum.LargestChars, r.Chars)
		if r.Oversized {
			// The client's next compaction would read every live result.
			sum.Oversized, sum.InCompressionInput = sum.Oversized+1, true
		}
		if r.largeDisplay {
			sum.LargeDisplays++
		}
	}
	return sum
}

// largest sorts results, and gives the first few. The largest oversized one is
// always among them, since a finding names it.
func largest(results []Result) []Result {
	slices.SortStableFunc(results, func(a, b Result) int { return b.Chars - a.Chars })
	top := slices.Clone(results[:min(len(results), resultsListed)])
	if i := slices.IndexFunc(results, func(r Result) bool { return r.Oversized }); i >= len(top) {
		top = append(top, results[i])
	}
	return top
}
