package transcript

import "encoding/json"

// Terms are the settings that a request was sent under, and what was known of
// its model once it had been answered. They are the JSON in [Request.Settings].
type Terms struct {
	Budget      int      `json:"budget"`
	Mode        string   `json:"mode"`
	KeepFirst   int      `json:"keep_first"`
	MaxMessages int      `json:"max_messages,omitempty"`
	Shadow      bool     `json:"shadow,omitempty"`   // the view was planned but not sent
	Fallback    bool     `json:"fallback,omitempty"` // something other than the view was sent
	Rewrite     *Rewrite `json:"rewrite,omitempty"`
	News        News     `json:"news,omitzero"`
	Summary     Usage    `json:"summary,omitzero"` // spent on the summary of this request's fold
	Sent        Sent     `json:"sent,omitzero"`

	// HistoryRatio is the provider's count over our estimate, when it last got the history unfolded.
	HistoryRatio float64 `json:"history_ratio,omitempty"`
	Calibration
}

// Sent is what the log and its records cannot tell of a proxied request. It is
// zero in the rows of older releases.
type Sent struct {
	Tools      []string `json:"tools,omitempty"`      // the names of those that we added
	Instead    StandIn  `json:"instead,omitempty"`    // which fallback went in place of the view
	Records    int      `json:"records,omitempty"`    // how many of the session's records that fallback knew
	Unthinking bool     `json:"unthinking,omitempty"` // that fallback went without any thinking
	Reply      string   `json:"reply,omitempty"`      // tells its reply from those to other tries
}

// StandIn names a request that is sent when the planned view cannot be.
type StandIn string

// The stand-ins.
const (
	LastView    StandIn = "last view" // the last stored view, and the messages since
	MarkerAlone StandIn = "marker"    // the view, with its fold cut down to the marker
	OwnRequest  StandIn = "own"       // the client's own request
)

// News is what a request adds to those before it.
type News struct {
	// Tokens estimates the messages from the first new or changed one on. Without
	// us, only those would have missed a warm cache. It is 0 if that is unknown.
	Tokens  int  `json:"tokens,omitempty"`
	Lapsed  bool `json:"lapsed,omitempty"` // the session had been idle for longer than the cache lasts
	Recalls int  `json:"recalls,omitempty"`
}

// Rewrite says that a request changed what the client had sent before.
type Rewrite struct {
	Kind  RewriteKind `json:"kind"` // of the earliest change
	Entry int         `json:"-"`    // its position on the path
}

// RewriteKind is a way in which clients change their history.
type RewriteKind string

// The kinds of rewrite.
const (
	ClearsResults  RewriteKind = "clears results"
	DropsMessages  RewriteKind = "drops messages"
	ChangesOpening RewriteKind = "changes opening"
)

// Calibration is what a provider's answers have shown about one of its models.
type Calibration struct {
	Correction float64 `json:"correction,omitempty"`  // the provider's count of tokens over our estimate
	Ceiling    int     `json:"ceiling,omitempty"`     // tokens to stay under, since a larger request overflowed
	Alternate  bool    `json:"alternate,omitempty"`   // its template refuses two user messages in a row, or one after a result
	NoUsage    bool    `json:"no_usage,omitempty"`    // its server refuses to be asked for a stream's usage
	BareWindow int     `json:"bare_window,omitempty"` // the window whose fold it refuses, apart from the marker
}

// Encode gives the JSON to store.
func (t Terms) Encode() string {
	text, _ := json.Marshal(t) // plain fields cannot fail
	return string(text)
}

// Terms reads the request's settings. They are zero if it has none.
func (r Request) Terms() Terms {
	var t Terms
	_ = json.Unmarshal([]byte(r.Settings), &t)
	return t
}
