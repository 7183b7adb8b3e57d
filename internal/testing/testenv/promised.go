package testenv

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// Promised fails the test unless have and the lines of the file at path are the
// same set. With update it adds the new lines, but it never drops one: breaking
// a promise takes an edit by hand.
func Promised(tb testing.TB, path string, have []string, update bool) {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	promised := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range promised {
		if !slices.Contains(have, line) {
			tb.Errorf("incompatible change: %s promises\n\t%s", path, line)
		}
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(promised, have))))
	if update {
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			tb.Fatal(err)
		}
		return
	}
	for _, line := range all {
		if !slices.Contains(promised, line) {
			tb.Errorf("%s lacks this; to promise it for good, run the test with -update\n\t%s", path, line)
		}
	}
}
