package transcript

import "time"

// RecordKind says how a record changes the view.
type RecordKind string

// The kinds of record.
const (
	FoldRecord     RecordKind = "fold"
	SpillRecord    RecordKind = "spill"
	ThinkingRecord RecordKind = "thinking" // drops the thinking up to the end of the anchor's reply
	ReminderRecord RecordKind = "reminder" // follows its anchor for as long as the window in its key lasts
	RecallRecord   RecordKind = "recall"   // snippets that follow the user's message that they match
	PinRecord      RecordKind = "pin"      // keeps its anchor in every view
	FilesRecord    RecordKind = "files"    // the working set, which follows a client's own summary until the first fold
	// HiddenRecord holds, as a JSON array of messages, the turns in which we
	// answered the model's recall. They stand in for the reply that the client
	// saw after the anchor, whose fingerprint starts the key.
	HiddenRecord RecordKind = "hidden"
)

// Record is a stored change to the view. It holds its rendered text, so that
// the view stays the same across restarts and upgrades, and it applies only to
// paths that pass through its anchor.
//
// Anchor, Kind and Key identify it. When two writers race, the first record
// stored wins and both use it.
type Record struct {
	Anchor ID
	Kind   RecordKind
	Key    string
	Text   string
	Time   time.Time // set by the store, unless it is a copy
	Detail Detail
}

// Outlined reports whether [Record.Outline] leaves anything out of this kind. A
// pin and a drop of thinking have no text, and hidden turns decide what the path is.
func (k RecordKind) Outlined() bool {
	return k != PinRecord && k != ThinkingRecord && k != HiddenRecord
}

// Outline gives the record without its text and its fold, which matter only
// while it is in view. What is left is enough to tell whether it is in view.
func (r Record) Outline() Record {
	if !r.Kind.Outlined() {
		return r
	}
	fold := r.Detail.Fold
	r.Text, r.Detail.Fold = "", nil
	if fold != nil && r.Detail.Void { // later windows count on from an erased one
		r.Detail.Fold = &Fold{Window: fold.Window}
	}
	return r
}

// Detail is the part of a record that depends on its kind. It is stored as JSON.
type Detail struct {
	Target ID    `json:"target,omitzero"` // the event that a spill stands for, or the leaf that files came from
	Fold   *Fold `json:"fold,omitempty"`

	// Erasures is the session's count of erasures when the record was made, or last
	// checked. Void says that one of them took its text.
	Erasures int  `json:"erasures,omitempty"`
	Void     bool `json:"void,omitempty"`
}

// Fold says what a fold takes out of the view: the entries from First to Last,
// apart from those in Pins.
type Fold struct {
	Window int    `json:"window"` // the window that it opens; a session starts in window 1
	First  ID     `json:"first"`
	Last   ID     `json:"last"`
	Pins   []ID   `json:"pins,omitempty"`
	Turns  int    `json:"turns"`
	Mode   string `json:"mode"`
	Budget int    `json:"budget"`
	Cause  string `json:"cause"`

	Trims   []Trim `json:"trims,omitempty"`   // of the pins that are there for a standing item
	Unshown []Ref  `json:"unshown,omitempty"` // the events with standing items that had no room

	// Summary is the latest rolling summary, and Summarized the last entry that
	// it covers. It is in the fold's text only if that is Last.
	Summary    string `json:"summary,omitempty"`
	Summarized ID     `json:"summarized,omitzero"`
}
