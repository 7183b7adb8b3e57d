package testenv

import (
	"os"
	"testing"
)

// slowIsOn reads the variable on each call, so that go test's cache knows which
// packages depend on it, and reruns only those when it changes.
func slowIsOn() bool { return os.Getenv("UNELIDE_SLOW") == "1" }

// Slow skips a test unless UNELIDE_SLOW=1, as in .ci/run. It never skips a
// benchmark, since those run only when asked for.
func Slow(tb testing.TB) {
	tb.Helper()
	if _, benchmark := tb.(*testing.B); !benchmark && !slowIsOn() {
		tb.Skip("a slow test (set UNELIDE_SLOW=1)")
	}
}

// Scale chooses a size, such as a number of seeds: slow if UNELIDE_SLOW=1, and
// otherwise quick.
func Scale(quick, slow int) int {
	if slowIsOn() {
		return slow
	}
	return quick
}
