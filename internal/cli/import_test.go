package cli

import (
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// eventually WORD waits until a search finds a word that a watch is to import.
func cmdEventually(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if ts.Exec("unelide", "search", "--json", args[0]) == nil && strings.Contains(ts.ReadFile("stdout"), `"ref"`) {
			return
		}
	}
	ts.Fatalf("search never found %s", args[0])
}
