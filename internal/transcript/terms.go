package transcript

import "encoding/json"

// Terms are the settings that a request was sent under, and what was known of
// its model once it had been answered. They are the JSON in [Request.Settings].
type Terms struct {
	Budget      int    `json:"budget"`
	Mode        string `json:"mode"`
	KeepFirst   int    `json:"keep_first"`
	MaxMessages int    `json:"max_messages,omitempty"`
	Shadow      bool   `json:"shadow,omitempty"`   // the view was planned but not sent
	Fallback    bool   `json:"fallback,omitempty"` // something other than the view was sent
	Calibration
}

// Calibration is what a provider's answers have shown about one of its models.
type Calibration struct {
	Correction float64 `json:"correction,omitempty"` // the provider's count of tokens over our estimate
	Ceiling    int     `json:"ceiling,omitempty"`    // tokens to stay under, since a larger request overflowed
	Alternate  bool    `json:"alternate,omitempty"`  // its template refuses two user messages in a row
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
