package importer

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/testing/corpus"
	"github.com/unelide/unelide/internal/testing/testenv"
	"github.com/unelide/unelide/internal/transcript"
)

// The tests of source hold each format's calls to the manifest. This one holds
// the store to what source reads.
func TestCorpusImportsOnce(t *testing.T) {
	dir := testenv.Corpus(t)
	r := newRig(t)
	var files []string
	for _, file := range corpus.Files(corpus.Mixed) {
		files = append(files, filepath.Join(dir, file.Name))
	}
	_, reports := r.run(files...)
	for _, report := range reports {
		if report.Err != nil {
			t.Error(report.Err)
		}
	}

	want := map[string]map[transcript.ID]bool{} // calls by session; some files are copies of others
	var count func(*source.Transcript)
	count = func(t *source.Transcript) {
		if want[t.Session.ID] == nil {
			want[t.Session.ID] = map[transcript.ID]bool{}
		}
		for _, e := range t.Entries {
			for _, event := range e.Events {
				if event.Kind == transcript.Call && !e.Bookkeeping() {
					want[t.Session.ID][event.ID] = true
				}
			}
		}
		for _, sub := range t.Subagents {
			count(sub)
		}
	}
	for _, u := range source.Gather(files) {
		for read, err := range u.Read() {
			if err == nil {
				count(read)
			}
		}
	}
	sessions, err := r.Store().Sessions(t.Context(), "")
	r.ok(err)
	r.equal("sessions", len(sessions), len(want))
	for _, s := range sessions {
		r.equal("calls of "+strconv.Quote(s.ID), s.ToolCalls, len(want[s.ID]))
	}
	added, _ := r.run(files...)
	r.equal("entries that a second import adds", added, 0)
}
