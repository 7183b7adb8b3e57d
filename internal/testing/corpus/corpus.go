// Package corpus lists the public transcripts that the slow tests and the
// published figures read, and fetches them.
package corpus

import (
	_ "embed"
	"strconv"
	"strings"
)

// The two sets of transcripts. Each is a folder of that name.
const (
	Mixed = "corpus" // every format, in files of any length
	Long  = "long"   // long Claude Code and Codex sessions, compressed with zstd
)

// File is one transcript and the place where it was published.
type File struct {
	Set, Name  string // Name is its path in the set's folder
	Format     string
	Calls      int
	Repository string // on GitHub, as owner/name
	Commit     string
	Path       string
	SHA256     string // of the published bytes, before any compression
}

//go:embed sources.tsv
var sources string

// Files lists a set.
func Files(set string) (files []File) {
	for line := range strings.Lines(sources) {
		row := strings.Split(strings.TrimSpace(line), "\t")
		if row[0] != set {
			continue
		}
		calls, _ := strconv.Atoi(row[3])
		files = append(files, File{
			Set: set, Name: row[1], Format: row[2], Calls: calls,
			Repository: row[4], Commit: row[5], Path: row[6], SHA256: row[8],
		})
	}
	return files
}
