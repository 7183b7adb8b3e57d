package codec

import (
	"encoding/json"
	"fmt"
)

// Extra holds the rare attributes of the row of a session, an entry or an event.
type Extra struct {
	Pinned bool   `json:"pinned,omitempty"`
	Handle []byte `json:"handle,omitempty"` // base64, since it may hold any bytes

	Documents int `json:"documents,omitempty"`

	Erasures int    `json:"erasures,omitempty"`
	Erased   string `json:"erased,omitempty"` // how the whole session went
}

// Encode gives the column's text, which is empty for a null.
func (x Extra) Encode() string {
	if !x.Pinned && len(x.Handle) == 0 && x.Erasures == 0 && x.Documents == 0 {
		return ""
	}
	text, _ := json.Marshal(x) // plain fields cannot fail
	return string(text)
}

// DecodeExtra reads what Encode wrote, and ignores the keys that it doesn't know.
func DecodeExtra(text string) (Extra, error) {
	if text == "" {
		return Extra{}, nil
	}
	var x Extra
	if json.Unmarshal([]byte(text), &x) != nil {
		return Extra{}, fmt.Errorf("%w: an extra column cannot be read", ErrDamaged)
	}
	return x, nil
}
