package clients

import (
	"testing"

	"github.com/unelide/unelide/internal/transcript"
)

// The planner slices texts by these positions, and cuts what lies between them.
func FuzzNotices(f *testing.F) {
	f.Add("Plan mode is active.\n\n<total_tokens>5</total_tokens>\n\nToday's date is 1.\n\nSpeak French.")
	f.Add("out\r\n<system-reminder>\r\nContents of a.md:\r\n</system-reminder>\n<system-reminder></system-reminder>\n")
	f.Add("<environment_context></environment_context> <skill>\n<name>\n```\n<turn_aborted>")
	f.Fuzz(func(t *testing.T, text string) {
		ev := &transcript.Event{Text: text, Origin: transcript.Injected}
		for _, notices := range [][]Notice{MessageNotices(transcript.System, ev), MessageNotices(transcript.User, ev), ResultNotices(nil, ev)} {
			end := 0
			for _, n := range notices {
				if n.From > n.To || n.To > len(text) || n.From < end {
					t.Fatalf("got %+v in %d bytes, want notices in order and inside the text", notices, len(text))
				}
				end = n.To
			}
		}
	})
}
