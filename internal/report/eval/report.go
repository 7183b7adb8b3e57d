package eval

import "github.com/unelide/unelide/internal/report/replay"

// Report is the outcome of a replay. Shares are fractions of 1, summed over
// all sessions rather than averaged.
type Report struct {
	Budget      int     `json:"budget"`
	FixedTokens int     `json:"fixed_tokens"`
	CacheRead   float64 `json:"cache_read"`
	CacheWrite  float64 `json:"cache_write"`
	FourChars   bool    `json:"four_chars"` // the count of the published tables, in place of a calibrated one

	Requests int       `json:"requests"`
	Edits    int       `json:"edits"`    // replies that change a file and reuse lines from the history
	Literals int       `json:"literals"` // that calls took from the history
	Repeats  int       `json:"repeats"`  // calls that repeat an earlier one
	Policies []Figures `json:"policies"`
	Sessions []Trace   `json:"sessions"`
}

// Figures say what one policy lost and cost.
type Figures struct {
	Policy       Policy    `json:"policy"`
	BlindEdits   float64   `json:"blind_edits"` // the share of edits
	PagedCost    float64   `json:"paged_cost"`  // with re-reads and lapsed caches, over that of the full history
	MissRate     float64   `json:"miss_rate"`
	ThreadKept   float64   `json:"thread_kept"`
	Cost         float64   `json:"cost"` // over that of the full history
	CachedShare  float64   `json:"cached_share"`
	SentTokens   int       `json:"sent_tokens"`
	CachedTokens int       `json:"cached_tokens"`
	MeanTokens   int       `json:"mean_tokens"`
	PeakTokens   int       `json:"peak_tokens"`
	OverBudget   int       `json:"over_budget"` // requests
	Folds        int       `json:"folds"`
	BlindRepeats int       `json:"blind_repeats"`
	Recovery     *Recovery `json:"evidence_recovery,omitempty"` // for policies with recall
}

// Recovery says how many folded results can be had back.
type Recovery struct {
	Results    int     `json:"results"`
	ByRef      float64 `json:"by_ref"`
	Searchable int     `json:"searchable"` // results that hold a literal
	BySearch   float64 `json:"by_search"`

	// Distinct counts the searchable results whose rarest literal is in at most
	// five different results. No order can put more than five in the top five.
	Distinct         int     `json:"distinct"`
	DistinctBySearch float64 `json:"distinct_by_search"`
}

// Trace is one session's prompt size at each request.
type Trace struct {
	Name      string           `json:"name"`
	ToolCalls int              `json:"tool_calls"`
	Tokens    map[Policy][]int `json:"tokens"`

	Calibration replay.Calibration `json:"calibration,omitzero"` // zero at four characters to a token
}

// Of gives one policy's figures.
func (r *Report) Of(policy Policy) Figures {
	for _, f := range r.Policies {
		if f.Policy == policy {
			return f
		}
	}
	return Figures{}
}
