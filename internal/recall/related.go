package recall

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/textutil"
)

const (
	// relatedCursor opens a cursor into the hits from related sessions.
	relatedCursor = "earlier-"
	relatedLimit  = 5

	relatedHeading = "From earlier sessions, which are not this conversation. What they say may be out of date."
)

// searchForModel ranks related sessions apart from the conversation, so that many
// old sessions cannot crowd out the one in hand.
func (r Reader) searchForModel(ctx context.Context, req SearchRequest) (string, error) {
	if cursor, ok := strings.CutPrefix(req.Cursor, relatedCursor); ok && r.Related != nil {
		req.Cursor = cursor
		return r.searchRelated(ctx, req)
	}
	both := r.Related != nil && req.Cursor == ""
	if both {
		r.PageChars = max(1, r.pageChars()/2)
	}
	hits, err := r.Search(ctx, req)
	if err != nil {
		return "", err
	}
	if !both {
		return hits.ForModel(), nil
	}
	own := "No hits in this conversation."
	if len(hits.Hits) > 0 {
		own, req.Limit = hits.ForModel(), relatedLimit
	}
	related, err := r.searchRelated(ctx, req)
	if err != nil {
		related = "Earlier sessions were not searched: " + err.Error()
	}
	return own + "\n\n" + related, nil
}

func (r Reader) searchRelated(ctx context.Context, req SearchRequest) (string, error) {
	scope, err := r.Related(ctx)
	if err != nil {
		return "", err
	}
	scope.Sessions = slices.DeleteFunc(scope.Sessions, func(id string) bool { return slices.Contains(r.Scope.Sessions, id) })
	r.Scope = scope
	hits, err := r.Search(ctx, req)
	if err != nil {
		return "", err
	}
	if len(hits.Hits) == 0 {
		return "No hits in earlier sessions.", nil
	}
	if err := r.AddTitles(ctx, hits.Hits); err != nil {
		return "", err
	}
	for i := range hits.Hits {
		hit := &hits.Hits[i]
		hit.Snippet = "[" + earlierLabel(hit.Time) + ": " + textutil.Clip(hit.Title, titleChars/2) + "] " + hit.Snippet
	}
	if hits.NextCursor != "" {
		hits.NextCursor = relatedCursor + hits.NextCursor
	}
	return relatedHeading + "\n" + hits.ForModel(), nil
}

func earlierLabel(t time.Time) string {
	if t.IsZero() {
		return "earlier session, undated"
	}
	return "earlier session, " + t.UTC().Format(time.DateOnly)
}

// beyond lists the ways to the sessions outside the conversation whose refs may be read.
func (r Reader) beyond() (scopes []func(context.Context) (store.Scope, error)) {
	if r.Related != nil {
		scopes = append(scopes, r.Related)
	}
	if r.Earlier != nil {
		scopes = append(scopes, r.Earlier.Readable)
	}
	return scopes
}
