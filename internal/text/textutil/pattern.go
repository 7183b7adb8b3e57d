package textutil

import (
	"regexp"
	"sync"
)

// Pattern is regexp.MustCompile at first use. Compiling them all at the start
// would take as long as a search.
func Pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
