package plan

import "github.com/unelide/unelide/internal/transcript"

// Reach says how the model can get omitted text back, so that a marker never
// names a tool that it lacks.
type Reach int

// The ways back into the log.
const (
	ByTools        Reach = iota // it has history_search and history_read
	ByToolsOrShell              // we don't know who will read the view
	ByAsking                    // it has neither
)

// recallSentence tells the model how to get back what is named.
func (r Reach) recallSentence() string {
	switch r {
	case ByToolsOrShell:
		return "Nothing is lost: history_search finds any of it and history_read returns a ref (r-…) whole; " +
			"in a shell they are `unelide search` and `unelide read`."
	case ByAsking:
		return "Nothing is lost: the user can look up any of it, or any ref (r-…), if you ask."
	}
	return "Nothing is lost: history_search finds any of it and history_read returns a ref (r-…) whole, " +
		"so recall before you run a command again. For a file, read the file itself."
}

// readHint tells the model how to get back one event.
func (r Reach) readHint(ref transcript.Ref) string {
	switch r {
	case ByToolsOrShell:
		return "history_read (or `unelide read`) " + string(ref) + " has all of it"
	case ByAsking:
		return "the user can look up all of it as " + string(ref)
	}
	return "history_read " + string(ref) + " has all of it"
}
