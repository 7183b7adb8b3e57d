package doctor

import (
	"fmt"
	"strings"

	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// standingFindings tells of what is in force and had no room in the fold, which may be nil.
func standingFindings(fold *transcript.Fold) []Finding {
	const mostRefs = 8
	if fold == nil || len(fold.Unshown) == 0 {
		return nil
	}
	var refs []string
	for _, ref := range fold.Unshown[:min(len(fold.Unshown), mostRefs)] {
		refs = append(refs, string(ref))
	}
	if len(fold.Unshown) > mostRefs {
		refs = append(refs, "…")
	}
	return []Finding{{
		Warning, "standing-items-left-out",
		fmt.Sprintf("The last fold had no room for %s with rules, skills or a task still in force, so the model has only their refs: %s.",
			textutil.Count(len(fold.Unshown), "event"), strings.Join(refs, ", ")),
		"Raise `--budget`, or shorten the instruction files and skills. `unelide read REF` shows each.",
	}}
}
