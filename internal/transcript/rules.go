package transcript

// Rules are what a wire format demands of the order of its messages. The planner
// reads these and never a format's name. The zero value demands nothing, and is
// that of an entry in a client's own shape.
type Rules struct {
	// SplitReplies says that a reply is a run of items, and not one message.
	SplitReplies bool
	// TiedThinking says that thinking is valid only before the item that first followed
	// it. In a client's copy of hidden turns, that item is missing.
	TiedThinking bool
	// AlternatingRoles says that a server may refuse two user messages in a row,
	// or one inside a tool loop.
	AlternatingRoles bool
	// SystemNeedsReply says that only a reply may follow a system message.
	SystemNeedsReply bool
	// CompactionHidesPast says that the provider reads nothing before its own compaction.
	CompactionHidesPast bool
	// FlagsErrors says that a result has an error flag, which a client sets when a call fails.
	FlagsErrors bool
}

// ThinkingRule says what a provider demands of thinking blocks at a fold.
type ThinkingRule int

// The rules for thinking.
const (
	FreeThinking    ThinkingRule = iota // kept blocks stay valid
	BoundThinking                       // a block is valid only after the prefix that produced it
	LeadingThinking                     // the replies to the latest request must start with a block
)

// Continues reports whether e is a later part of the reply that earlier belongs
// to. earlier may be nil, and adjacent says that nothing came between the two.
//
// A reply that its source names may be interleaved with its own results. Any
// other is one entry, or an unbroken run of them where the format splits replies.
func (e *Entry) Continues(earlier *Entry, adjacent bool) bool {
	if earlier == nil || earlier.Role != Assistant || e.Role != Assistant {
		return false
	}
	if e.Reply != "" && earlier.Reply != "" {
		return e.Reply == earlier.Reply
	}
	return adjacent && e.Rules.SplitReplies && earlier.Rules.SplitReplies
}
