package cli

import (
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/textutil"
)

const problemsShown = 10

// reportProblems tells in a few lines what was wrong with a transcript that
// could still be read, and with the sub-agents inside it.
func reportProblems(a *app, name string, t *source.Transcript) {
	var problems []source.Problem
	unknown := 0
	for _, t := range withSubagents(t) {
		problems = append(problems, t.Problems...)
		unknown += t.Unknown
	}
	for i, p := range problems {
		switch {
		case i == problemsShown:
			a.notef("warning: %s: and %s", name, textutil.Count(len(problems)-i, "more problem"))
		case i < problemsShown && p.Line > 0:
			a.notef("warning: %s:%d: %s", name, p.Line, p.Cause)
		case i < problemsShown:
			a.notef("warning: %s: %s", name, p.Cause)
		}
	}
	if unknown > 0 {
		a.notef("note: %s: kept %s of unknown type, which no view shows", name, textutil.Count(unknown, "record"))
	}
}

// withSubagents gives t and every transcript inside it.
func withSubagents(t *source.Transcript) []*source.Transcript {
	all := []*source.Transcript{t}
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].Subagents...)
	}
	return all
}
