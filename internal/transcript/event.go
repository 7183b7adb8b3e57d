package transcript

import "strconv"

// Kind says what an event is.
type Kind string

// The kinds of event.
const (
	Message  Kind = "message"  // text, an image or both
	Thinking Kind = "thinking" // a thinking block or reasoning item
	Call     Kind = "call"
	Result   Kind = "result"
	Other    Kind = "other" // bookkeeping, a provider's own tool, or an unknown shape
)

// Origin says who wrote a message that is not the assistant's. Clients put
// much text in the user's role that the user never typed.
type Origin string

// The origins.
const (
	Typed    Origin = "typed"    // the user's own words: a request
	Command  Origin = "command"  // the client's rendering of a command that the user ran
	Injected Origin = "injected" // directives, memory and passing notices
	Relayed  Origin = "relayed"  // a result or notice that says it passes on the user's words
	Summary  Origin = "summary"  // the client's own summary of earlier history
)

// Event is one message, tool call or tool result.
type Event struct {
	ID     ID
	Ref    Ref
	Kind   Kind
	Origin Origin

	// Text is whole and unredacted. For a call it is the arguments: JSON, or the
	// raw input of a free-form tool. Several text blocks are joined by "\n".
	Text string

	// Purged says that the text was erased for good. A store sets it, like Ref,
	// and gives such an event no Text, and its entry no Raw or Wire.
	Purged bool

	Tool    string  // of a call, or of the call that a result answers
	CallID  string  // the provider's id, which may be empty or repeat
	Call    ID      // the call that a result answers; zero if there is none
	Outcome Outcome // of a result
	Handle  string  // the host's own way to get a result again, if it stated one

	Images       int // how many images it holds
	Documents    int // and how many documents, such as PDFs, that are not in Text
	OpaqueTokens int // estimated cost of what is not in Text: images, documents, sealed reasoning
	DisplayChars int // size of the client's separate display copy of a result
}

// PurgedText is shown in place of what was erased.
const PurgedText = "[purged]"

// Status is how a call ended.
type Status string

// The statuses. The zero value reads as Unknown.
const (
	OK      Status = "ok"
	Failed  Status = "failed"
	Denied  Status = "denied"
	Unknown Status = "unknown"
)

// Outcome comes from an error flag, an exit code or the client's own envelope,
// never from a guess about the output.
type Outcome struct {
	Status  Status
	Exit    int
	HasExit bool
}

// Exited is the outcome of a command that ended with code.
func Exited(code int) Outcome {
	if code == 0 {
		return Outcome{Status: OK, HasExit: true}
	}
	return Outcome{Status: Failed, Exit: code, HasExit: true}
}

// State is the status, with the zero value spelled Unknown.
func (o Outcome) State() Status {
	if o.Status == "" {
		return Unknown
	}
	return o.Status
}

// String gives the status, and the exit code if that adds anything.
func (o Outcome) String() string {
	if o.HasExit && o.Exit != 0 {
		return string(o.State()) + " (exit " + strconv.Itoa(o.Exit) + ")"
	}
	return string(o.State())
}
