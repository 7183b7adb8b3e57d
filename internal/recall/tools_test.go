package recall

import (
	"errors"
	"strings"
	"testing"
)

func TestCallSaysWhatIsWrongWithIt(t *testing.T) {
	for _, c := range [][3]string{
		{"myhistory_read", `{}`, "use history_search or history_read"},
		{"mcp__unelide__history_read", `{}`, `needs "ref"`},
		{"history_read", `{"ref":"r","lines":3}`, "must be a string"},
		{"unelide.history_search", `{"query":"q","session":"s"}`, "takes query, role, tool, outcome, cursor"},
		{"history_search", `{"query":`, "truncated"},
	} {
		_, err := Reader{}.Call(t.Context(), c[0], []byte(c[1]))
		if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s %s: got %v, want %q", c[0], c[1], err, c[2])
		}
	}
}
