//go:build unix

package obelisk

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/recall/evidence"
)

func TestARunThatGoesWrongIsAnError(t *testing.T) {
	for script, want := range map[string]string{
		`exec sleep 60`: "did not answer in",
		`exec yes`:      "over 1,000 bytes",
		`echo '{"error":"no such column"}'; exit 1`: "no such column",
		`echo '[{"message":{}}]'`:                   "not the JSON",
		`echo '{}'`:                                 "not the JSON",
	} {
		t.Run(want, func(t *testing.T) {
			bin := t.TempDir()
			if err := os.WriteFile(filepath.Join(bin, "obelisk"), []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
				t.Fatal(err)
			}
			t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
			cli := CLI{MaxBytes: 1000}
			if strings.Contains(script, "sleep") {
				cli.Deadline = 50 * time.Millisecond
			}
			_, _, err := cli.Logs(t.Context(), evidence.Wanted{Agent: "codex", Repo: "/src/shop", Sessions: 1})
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error with %q", err, want)
			}
		})
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"rows":[{"session":"s","source":"claude","folder":"/a","tool":"Bash","input":"{}","output":"x"}]}`))
	f.Fuzz(func(t *testing.T, output []byte) {
		logs, _, _ := decode(output)
		for _, log := range logs {
			for _, e := range log.Entries {
				if ref := string(e.Events[0].Ref); !strings.HasPrefix(ref, "obelisk:") || strings.Contains(ref, "\n") {
					t.Errorf("the ref is %q", ref)
				}
			}
		}
	})
}
