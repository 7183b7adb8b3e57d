package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/source/importer"
	"github.com/unelide/unelide/internal/store/archive"
	"github.com/unelide/unelide/internal/text/textutil"
)

const progressInterval = 2 * time.Second

// importReport tells the user how an import goes: in full for a file that they
// named, and in one summary for those that were found.
type importReport struct {
	app      *app
	cmd      *cobra.Command
	args     int
	watching bool
	shown    time.Time       // when progress last was
	told     map[string]bool // errors, which a watch meets again

	files, found, unchanged, skipped, failed, damaged int
	sessions, entries                                 int // that are new or grew

	only error // the failure of the only path given
	err  error // from stdout
}

func newImportReport(a *app, cmd *cobra.Command, args int) *importReport {
	return &importReport{app: a, cmd: cmd, args: args, shown: time.Now(), told: map[string]bool{}}
}

func (o *importReport) progress(done, total int64) {
	if time.Since(o.shown) >= progressInterval && done < total {
		o.shown = time.Now()
		o.app.notef("importing: %d%% of %s MB", 100*done/total, textutil.Number(int(total/1e6)+1))
	}
}

func (o *importReport) unit(r importer.Report) {
	if o.files++; !r.Named {
		o.found++
	}
	if r.Unchanged {
		if o.unchanged++; r.Named && !o.watching {
			o.printf("%s: unchanged; added 0 entries", cell(r.Path))
		}
	}
	if r.Named && !o.watching {
		reportProblems(o.app, r.Path, &source.Transcript{Problems: r.Problems, Unknown: r.Unknown})
	} else if len(r.Problems) > 0 && !o.watching {
		o.damaged++
		o.app.notef("warning: %s", firstProblem(r))
	}
	for _, s := range r.Sessions {
		o.entries += s.Added
		if s.Added > 0 {
			o.sessions++
		}
		if o.watching && s.Added > 0 || !o.watching && r.Named {
			o.printf("%s: %s", cell(r.Path), describeImported(s))
		}
	}
	o.moved(r)
	if r.Err != nil && !o.told[r.Err.Error()] {
		o.told[r.Err.Error()] = true
		o.failure(r)
	}
}

func firstProblem(r importer.Report) string {
	p, text := r.Problems[0], r.Path
	if p.Line > 0 {
		text += fmt.Sprint(":", p.Line)
	}
	text += ": " + p.Cause
	if len(r.Problems) > 1 {
		text += ", and " + textutil.Count(len(r.Problems)-1, "more problem")
	}
	return text
}

func (o *importReport) failure(r importer.Report) {
	if !r.Named && r.NoTranscript() {
		o.skipped++
		o.app.notef("skipped %v", r.Err)
		return
	}
	err := r.Err
	if len(r.Sessions) > 0 {
		err = withHint(err, "what was added is kept; importing a whole copy adds the rest")
	}
	if o.failed++; r.Named && o.args == 1 && !o.watching {
		o.only = err
	} else {
		o.app.fail(o.cmd, err)
	}
}

// summarise ends the first pass. It fails if there is no point in a second.
func (o *importReport) summarise() error {
	if o.found > 0 || o.files == 0 {
		line := fmt.Sprintf("%s: added %s %s to %s", textutil.Count(o.files, "file"),
			textutil.Number(o.entries), map[bool]string{true: "entry", false: "entries"}[o.entries == 1], textutil.Count(o.sessions, "session"))
		for i, n := range []int{o.unchanged, o.skipped, o.failed, o.damaged} {
			if n > 0 {
				line += "; " + textutil.Number(n) + " " + []string{"unchanged", "skipped", "failed", "with warnings"}[i]
			}
		}
		o.printf("%s", line)
	}
	if o.files == 0 && o.args == 0 {
		o.app.notef("note: found no client's history in its usual place; name a file or folder: `unelide import PATH`")
	}
	return cmp.Or(o.only, o.err)
}

// end gives the command's result, after a run that gave err.
func (o *importReport) end(err error) error {
	if err != nil {
		return withHint(err, "what was added is kept; the same command carries on from there")
	}
	if err := o.summarise(); err != nil || o.failed == 0 {
		return err
	}
	return errors.New(textutil.Number(o.failed) + " of " + textutil.Count(o.files, "file") + " failed")
}

func (o *importReport) printf(format string, args ...any) {
	o.err = cmp.Or(o.err, o.app.printText(fmt.Sprintf(format+"\n", args...)))
}

func describeImported(s archive.Imported) string {
	line := fmt.Sprintf("session %s: added %s of %s entries", cell(s.Session), textutil.Number(s.Added), textutil.Number(s.Entries))
	if s.Owner != "" {
		line = "owner " + cell(s.Owner) + ", " + line
	}
	if s.ErasedHere {
		return line + "; it was erased from this store"
	}
	if s.Records > 0 {
		line += ", " + textutil.Count(s.Records, "record")
	}
	if s.Requests > 0 {
		line += ", " + textutil.Count(s.Requests, "request")
	}
	if s.Added < s.Entries {
		line += fmt.Sprintf("; skipped %s already stored", textutil.Number(s.Entries-s.Added))
	}
	return line
}
