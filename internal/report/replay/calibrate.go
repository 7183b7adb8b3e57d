package replay

import (
	"fmt"
	"math"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// Calibration ties our estimate to the usage that a transcript recorded.
type Calibration struct {
	PromptTokens int `json:"prompt_tokens"` // the system prompt and tools

	// These are zero if it recorded none.
	Ratio            float64 `json:"ratio,omitempty"`             // the provider's count of a text over our estimate
	RecordedRequests int     `json:"recorded_requests,omitempty"` // on the live path
	RecordedTokens   int     `json:"recorded_tokens,omitempty"`   // of their input
	Cuts             int     `json:"cuts,omitempty"`              // how often the client shortened its history
}

// Calibrated reports whether the transcript recorded its usage.
func (c Calibration) Calibrated() bool { return c.Ratio > 0 }

// Counter counts as the provider did, as far as that is known.
func (c Calibration) Counter() plan.Counter {
	base := plan.Estimate
	if !c.Calibrated() {
		return base
	}
	scale := func(tokens int) int { return int(math.Round(c.Ratio * float64(tokens))) }
	return plan.Counter{
		Text:    func(s string) int { return scale(base.Text(s)) },
		Message: scale(base.Message), Call: scale(base.Call), Result: scale(base.Result),
	}
}

// Basis says for people how a simulation was counted.
func (c Calibration) Basis() string {
	prompt := textutil.Number(c.PromptTokens)
	if !c.Calibrated() {
		return "No usage is recorded, so tokens are estimated, with " + prompt + " assumed for the system prompt and tools."
	}
	basis := fmt.Sprintf("Tokens are calibrated to the %s that the transcript records for %s. The system prompt and tools take %s.",
		textutil.Number(c.RecordedTokens), textutil.Count(c.RecordedRequests, "request"), prompt)
	if c.Cuts > 0 {
		basis += " The client shortened its own history in " + textutil.Count(c.Cuts, "request") + ", and the saving is against what it really sent."
	}
	return basis
}

// sample is one request whose size was recorded.
type sample struct {
	leaf         transcript.ID
	recorded     float64
	text, opaque float64 // our estimate of the full history: its text, and its pictures and sealed reasoning
	cut          bool    // the client has shortened its history since the sample before
}

// counted is what the provider counted beside the opaque part, which a Counter cannot scale.
func (s sample) counted() float64 { return s.recorded - s.opaque }

func (h History) samples(recorded source.Usage) (samples []sample) {
	if recorded.Empty() {
		return nil
	}
	path, opaque, compacted := plan.NewPath(plan.Estimate), 0, false
	var asked *sample // the latest request, until an entry of its reply gives its size
	for i, next := 0, 0; i < len(h.Entries); i++ {
		e := h.Entries[i]
		if next < len(h.Requests) && h.Requests[next] == i {
			asked = &sample{leaf: h.Entries[i-1].ID, text: float64(path.Tokens() - opaque), opaque: float64(opaque)}
			next++
		}
		if input := recorded.Input(e.ID); input > 0 && asked != nil && e.Role == transcript.Assistant {
			asked.recorded = float64(input)
			asked.cut = len(samples) > 0 && (compacted || asked.recorded < cutShare*samples[len(samples)-1].recorded)
			samples, asked, compacted = append(samples, *asked), nil, false
		}
		path.Append(e)
		compacted = compacted || e.Compacts
		for j := range e.Events {
			opaque += e.Events[j].OpaqueTokens
		}
	}
	return samples
}

const (
	// No tokenizer is further from our estimate than this. A first request that is
	// counted lower has usage that is made up, or leaves out the cached tokens.
	leastRatio, mostRatio = 0.4, 3
	// A request under this share of the one before it had its history cut.
	cutShare = 0.75
)

// calibrate finds two numbers: the first request gives the size of the prompt and
// tools, and the growth since gives the ratio. A transcript does not say all that
// a compaction left out, so growth is measured anew from each cut.
func (h *History) calibrate(samples []sample) {
	if len(samples) == 0 || samples[0].recorded < leastRatio*samples[0].text {
		return
	}
	var grewCounted, grewText float64
	first, start := samples[0], samples[0]
	for _, s := range samples {
		if s.cut {
			start = s
		}
		grewCounted += s.counted() - start.counted()
		grewText += s.text - start.text
		h.RecordedTokens += int(s.recorded)
	}
	h.Ratio, h.RecordedRequests = 1, len(samples)
	if grewText > 0 {
		h.Ratio = min(mostRatio, max(leastRatio, grewCounted/grewText))
	}
	unseen := first.counted() - h.Ratio*first.text
	if unseen < 0 { // the history opens with much text, which says more than the growth does
		unseen, h.Ratio = 0, max(leastRatio, first.counted()/first.text)
	}
	h.PromptTokens = int(math.Round(unseen)) + h.directives()

	h.dropped = map[transcript.ID]int{}
	for _, s := range samples {
		if s.cut {
			h.dropped[s.leaf] = max(0, int(unseen+h.Ratio*s.text-s.counted()))
		}
	}
	h.Cuts = len(h.dropped)
}
