package anthropic

import (
	"strings"
	"testing"
)

func TestMarkIsFoundAtEveryOffset(t *testing.T) {
	for pad := range 16 {
		message := `{"content":[{"text":"` + strings.Repeat("x", pad) + `","cache_control":{}}]}`
		if got := string(firstMark([]byte(message))); got != "{}" {
			t.Errorf("%s: got the mark %q, want {}", message, got)
		}
	}
}
