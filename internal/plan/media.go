package plan

import "github.com/unelide/unelide/internal/transcript"

// MediaRoom gives the part of the messages' room that recalled pictures and documents may take.
func MediaRoom(roomTokens int) int { return share(roomTokens, squeezedShare) }

// recallReturns reports whether history_read would give back all that a spill of
// ev hides. Beside text it returns only pictures and documents, and a document
// only if there is room for it.
func (d *draft) recallReturns(ev *transcript.Event) bool {
	if ev.Documents > 0 {
		return d.Reach != ByAsking && ev.OpaqueTokens <= MediaRoom(d.room)
	}
	return ev.OpaqueTokens == 0 || ev.Images > 0
}
