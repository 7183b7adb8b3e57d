package corpus

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestEverySourceIsPinned(t *testing.T) {
	pinned := regexp.MustCompile(`^[\w.-]+/[\w.-]+ [0-9a-f]{40} [0-9a-f]{64}$`)
	files := append(Files(Mixed), Files(Long)...)
	if rows := strings.Count(sources, "\n") - 1; len(files) != rows {
		t.Errorf("the sets have %d files, want all %d rows", len(files), rows)
	}
	for _, f := range files {
		if !pinned.MatchString(f.Repository+" "+f.Commit+" "+f.SHA256) || !filepath.IsLocal(f.Name) {
			t.Errorf("got %+v, want a local name, a repository, a commit and a checksum", f)
		}
	}
}
