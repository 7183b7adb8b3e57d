package recall

import (
	"context"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

// wholeOf gives the ref of the imported file in which a client put the whole of
// a result, or "" if there is none in scope.
func (r Reader) wholeOf(ctx context.Context, found store.Found) (transcript.Ref, error) {
	if found.Kind != transcript.Result || len(clients.SpillPaths(found.Text)) == 0 {
		return "", nil
	}
	var latest transcript.ID
	for e, err := range r.Store.Entries(ctx, r.Scope.Owner, found.Session) {
		if err != nil {
			return "", err
		}
		if e.Reply == transcript.SpillFile && e.Parent == found.Entry && e.Events[0].CallID == found.CallID {
			latest = e.ID
		}
	}
	return r.refOf(ctx, latest)
}
