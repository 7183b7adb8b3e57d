package cli

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"
)

func TestCheckReportsDamageAndRepairs(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	expect := func(code int, pattern string, args ...string) {
		t.Helper()
		var out strings.Builder
		got := Main(append(args, "--store", path), nil, &out, &out)
		if got != code || !regexp.MustCompile(pattern).MatchString(out.String()) {
			t.Errorf("%v: got exit %d and\n%s\nwant %d and %s", args, got, &out, code, pattern)
		}
	}
	damage := func(sql string) {
		db, err := sqlite3.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		if err := db.Exec(sql); err != nil {
			t.Fatal(err)
		}
	}
	expect(0, "added 4", "import", filepath.Join("testdata", "deploy.jsonl"))
	damage(`UPDATE sessions SET events = 99`)
	expect(1, `(?s)^damaged counts, session deploy-1111: .*hint: .unelide check --repair`, "check")
	expect(0, `(?s)^repaired counts, .*the store is sound`, "check", "--repair")
	damage(`UPDATE bodies SET size = size + 1`)
	expect(1, `"sound":false.*"part":"body","session":"deploy-1111","ref":"r-`, "check", "--json")
	expect(1, `(?s)^damaged body, .*hint: restore a backup`, "check", "--repair")
}
