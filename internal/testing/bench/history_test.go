package bench

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/testing/testenv"
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
)

// growingHistory is a conversation, and where each request of it ends.
type growingHistory struct {
	text     []byte
	ends     []int
	distinct float64 // the share of its calls and results that repeat no earlier one
}

// body writes request n over buf.
func (h growingHistory) body(buf []byte, n int) []byte {
	return append(append(buf[:0], h.text[:h.ends[n]]...), "]}"...)
}

// corpusHistory chains the corpus's tool calls. The first request has size bytes,
// and timedRequests more follow.
func corpusHistory(b *testing.B, d dialect, size int) growingHistory {
	uses := corpusToolUses(b)
	h := growingHistory{text: fmt.Appendf(nil, d.start, rawjson.Quote(strings.Repeat("You are a careful engineer.\n", 1000)))}
	seen, n := map[string]bool{}, 0
	for ; len(h.ends) <= timedRequests; n++ {
		use := uses.at(n)
		seen[use.input], seen[use.result] = true, true
		for _, message := range d.messages(use, n) {
			h.text = append(append(h.text, ','), message...)
		}
		if len(h.text) >= size {
			h.ends = append(h.ends, len(h.text))
		}
	}
	h.distinct = float64(len(seen)) / float64(2*n)
	if h.distinct <= 0.8 {
		b.Fatalf("got %.0f%% of bodies distinct, want over 80%%", 100*h.distinct)
	}
	b.Logf("%d iterations of the corpus's %d, growing from %d to %d bytes", n, len(uses), h.ends[0], len(h.text))
	return h
}

type toolUse struct{ tool, input, result string }

type toolUses []toolUse

// at goes round again past the end, with the lap's number before each line.
func (uses toolUses) at(n int) toolUse {
	use := uses[n%len(uses)]
	if lap := n / len(uses); lap > 0 {
		tag := fmt.Sprintf("%d ", lap)
		use.input = string(rawjson.AsObject([]byte(use.input)).SetText("lap", tag).Raw)
		use.result = tag + strings.ReplaceAll(use.result, "\n", "\n"+tag)
	}
	return use
}

// corpusToolUses gives the long sessions' answered calls in order, each once.
func corpusToolUses(b *testing.B) (uses toolUses) {
	seen := map[toolUse]bool{}
	for _, file := range testenv.LongSessions(b) {
		data, err := os.ReadFile(file)
		if err != nil {
			b.Fatal(err)
		}
		read, err := source.Read(file, bytes.NewReader(data))
		if err != nil {
			b.Fatal(err)
		}
		calls := map[string]transcript.Event{}
		for _, e := range read.Path {
			for _, ev := range e.Events {
				if ev.Kind == transcript.Call {
					calls[ev.CallID] = ev
				} else if call, ok := calls[ev.CallID]; ok && ev.Kind == transcript.Result {
					if use := (toolUse{call.Tool, asInput(call.Text), ev.Text}); !seen[use] {
						seen[use], uses = true, append(uses, use)
					}
				}
			}
		}
	}
	return uses
}

// asInput wraps the free text that some clients' tools take.
func asInput(arguments string) string {
	if _, err := rawjson.ParseObject([]byte(arguments)); err != nil {
		return string(rawjson.Object{}.SetText("input", arguments).Raw)
	}
	return arguments
}
