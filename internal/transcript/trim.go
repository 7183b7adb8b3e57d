package transcript

import "strings"

// Trim says what a fold leaves out of an event that it carries. It holds
// positions and words of our own, so a purge finds nothing in it to erase.
type Trim struct {
	Event ID    `json:"event"`
	Bytes int   `json:"bytes"`          // of the text that the cuts were made for
	Cuts  []Cut `json:"cuts,omitempty"` // ascending; with none, the event is whole, even if it was once spilled
}

// Cut puts a note in place of the bytes from From up to To.
type Cut struct {
	From int    `json:"from"`
	To   int    `json:"to"`
	Note string `json:"note,omitempty"`
}

// Apply gives text with the cuts made. It reports false if there are none, or if
// they were made for another text, as they are in a redacted copy of a session.
func (t Trim) Apply(text string) (string, bool) {
	if len(t.Cuts) == 0 || len(text) != t.Bytes {
		return text, false
	}
	var b strings.Builder
	at := 0
	for _, c := range t.Cuts {
		if c.From < at || c.To < c.From || c.To > len(text) {
			return text, false
		}
		b.WriteString(text[at:c.From])
		b.WriteString(c.Note)
		at = c.To
	}
	return b.String() + text[at:], true
}
